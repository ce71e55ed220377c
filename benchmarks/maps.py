"""The map detector's table: simulated players against bots in tactics, people against clones in kitchen."""

import time
from itertools import product

import numpy as np

import playalike
from benchmarks.common import Table, format_figure, kitchen
from playalike.api.comparing import compare_detectors
from playalike.games.tactics import Tactics
from playalike.games.tactics.maps import MAPS
from playalike.sim.match import Match, play

SEED = 1
PAIRS = 25
BOTS = ("utility", "utility", "search:quick")
"""With a simulated player, each is drawn for a quarter of the seats."""
HEADER = ("game", "model", "macro-F1", "precision (people)", "recall (people)", "AUC")
FEWEST_SEATS, MOST_MINUTES = 100, 30


def tactics_log(pairs: int = PAIRS, seed: int = SEED) -> playalike.Plays:
    """Sixteen matches for each pair of simulated players, where seat and opponent give no side away."""
    game, rng, matches = Tactics(), np.random.default_rng(seed), []
    population, bots = game.population(), game.bots()
    for pair in range(pairs):
        names = [f"simulated:{1000 * seed + 2 * pair + seat}" for seat in game.spec.seats]
        choices = [[playalike.Player(name, population, "simulated"), *map(bots.get, BOTS)] for name in names]
        for index, players in enumerate(product(*choices)):
            setup = {"map": MAPS[(pair + index) % len(MAPS)]}
            matches.append(Match(f"{pair:02}-{index:02}", players, setup, int(rng.integers(2**31))))
    return play(game, matches, seed)


def on_tactics(table: Table) -> None:
    _add(table, "`tactics`, simulated players against bots", tactics_log(), None)


def on_kitchen(table: Table) -> None:
    people = kitchen()
    again = playalike.rematch(
        "kitchen", people, playalike.clone(people, holdout=0, seed=SEED, minutes=0), SEED
    )
    _add(table, "`kitchen`, real people against their clones", again, people)


def run() -> Table:
    table = Table(HEADER)
    on_tactics(table)
    on_kitchen(table)
    return table


def _add(table: Table, title: str, plays: playalike.Plays, against: playalike.Plays | None) -> None:
    start, start_of_work = time.perf_counter(), time.process_time()
    found = compare_detectors(plays, against, seed=SEED)
    minutes, worked = (time.perf_counter() - start) / 60, (time.process_time() - start_of_work) / 60
    people, bots = found["people"], found["bots"]
    about = (
        f"{title}: {people['seats']} seats of {people['players']} players against {bots['seats']}; "
        f"{minutes:.1f} minutes, {worked:.1f} of CPU"
    )
    for index, row in enumerate(found["rows"]):
        figures = row["macro_f1"], row["precision_people"], row["recall_people"], row["auc"]
        table.add(
            "" if index else about, row["model"], *(format_figure(f, ".2f") if f else "" for f in figures)
        )
    table.add(
        "", "control: the number of decisions alone", "", "", "", format_figure(found["length_auc"], ".2f")
    )
    if codes := [f"`{warning['code']}`" for warning in found["warnings"]]:
        table.add("", f"warnings: {', '.join(codes)}", "", "", "", "")
    game = found["game"]
    table.require(min(people["seats"], bots["seats"]) >= FEWEST_SEATS, f"{game}: {FEWEST_SEATS} seats a side")
    table.require(minutes < MOST_MINUTES, f"{game}: the table in {MOST_MINUTES} minutes")

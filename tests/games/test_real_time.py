"""What holds for each game with a clock and simulated players."""

import os
import zlib
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest, spearmanr

import playalike
from playalike.api.playing import scores as scores_of
from playalike.sim.match import Match, play
from playalike.sim.registry import find_game

pytestmark = pytest.mark.parametrize("name", ["boxing", "dodgeball", "elements", "fighter"])
PLAYTHROUGHS = Path(__file__).parent / "playthroughs"
PLAYTHROUGH_STEPS, PLAYTHROUGH_SEED = 1000, 7


@cache
def reference(name):
    """Simulated players among themselves."""
    game = find_game(name)
    steps = min(game.length, 2400)
    return playalike.play(game, ["simulated"] * len(game.spec.seats), episodes=48, steps=steps)


def test_it_conforms(name):
    assert playalike.check_game(name, matches=4, steps=200) is None


def transcript(game, inputs):
    """A line for each step with a new input or an event, and a checksum of all that was seen until then."""
    setup = {field.name: field.decode(0) for field in game.spec.setups}
    state, seen, held = game.start([setup], np.array([PLAYTHROUGH_SEED])), 0, None
    yield f"version {game.version}"
    for step in range(max(inputs) + 1):
        changed, held = inputs.get(step, held) != held, inputs.get(step, held)
        actions = np.array([[seat.split(",") for seat in held.split()]], np.float32)
        outcome = game.step(state, actions)
        for numbers in (game.observe(state), outcome.rewards, outcome.afters):
            seen = zlib.crc32(np.nan_to_num(numbers * 100, nan=-1).round().astype("<i4").tobytes(), seen)
        events = [
            f"#{n}:{game.event_kinds[k]}({seat},{cause})" for _, n, k, seat, cause in outcome.events.tolist()
        ]
        if changed or events or step == max(inputs):
            yield f"{step} | {held} | {seen:08x} | {' '.join(events)}".rstrip(" |")


def simulated_inputs(game):
    players = [playalike.Player(f"simulated:{seat}", game.population()) for seat in game.spec.seats]
    plays = play(game, [Match("", players, {}, PLAYTHROUGH_SEED)])
    actions = np.full((plays.table["step"].max() + 1, len(players), len(game.spec.controls)), np.nan)
    actions[plays.table["step"], plays.table["seat"]] = plays.array("act")
    spelt = (" ".join(",".join(f"{code:.3g}" for code in seat) for seat in step) for step in actions)
    return dict(zip(range(PLAYTHROUGH_STEPS), spelt, strict=False))


def test_the_rules_have_not_changed(name):
    """After a deliberate change, raise the game's version and run this with PLAYALIKE_RECORD=1."""
    game, path = find_game(name), PLAYTHROUGHS / f"{name}.txt"
    if os.environ.get("PLAYALIKE_RECORD"):
        path.write_text("\n".join(transcript(game, simulated_inputs(game))) + "\n")
    recorded = path.read_text().splitlines()
    inputs = {int(line.split(" | ")[0]): line.split(" | ")[1] for line in recorded[1:]}
    assert list(transcript(game, inputs)) == recorded
    assert sum(line.count("#") for line in recorded) > 10


def test_simulated_players_say_what_they_are(name):
    assert reference(name).table["kind"].unique().to_list() == ["simulated"]
    assert len(reference(name).players) == 12


def test_what_they_see_is_within_the_spec(name):
    plays = reference(name)
    for field, codes in zip(plays.spec.observations, plays.array("obs").T, strict=True):
        if isinstance(field, playalike.Number):
            assert np.float32(field.low) <= np.nanmin(codes) < np.nanmax(codes) <= np.float32(field.high), (
                field
            )


def test_skill_pays(name):
    scores = scores_of(reference(name))
    population = find_game(name).population()
    skills = [population.skill(row["player"]) for row in scores]
    assert spearmanr(skills, [row["score"] for row in scores]).statistic > 0.3


def test_no_seat_has_an_edge(name):
    game = find_game(name)
    seats = len(game.spec.seats)
    plays = playalike.play(game, ["simulated:1"] * seats, episodes=120, steps=min(game.length, 900))
    totals = plays.table.group_by("episode", "seat").agg(pl.col("reward").sum())
    ahead = totals.filter(pl.col("reward") > pl.col("reward").mean().over("episode"))["seat"]
    assert len(ahead) > 60
    for seat in range(seats):
        assert binomtest(int((ahead == seat).sum()), len(ahead), 1 / seats).pvalue > 0.002


def test_events_are_kept_with_their_causes(name):
    events = reference(name).events()
    counted = events.select(pl.col("id") == pl.int_range(pl.len()).over("episode"))
    assert counted.to_series().all()
    hits = events.filter(kind="hit").join(events, left_on=("episode", "cause"), right_on=("episode", "id"))
    assert hits.height == events.filter(kind="hit").height > 0
    assert (hits["step"] >= hits["step_right"]).all()

import os
import zlib
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import binomtest, spearmanr
from skirmish import GAME

import playalike
from playalike.api.playing import scores
from playalike.games.tactics.maps import MAPS
from playalike.games.tactics.state import ORDERS
from playalike.sim.match import Match, play

PLAYTHROUGH, SEED = Path(__file__).parents[1] / "playthroughs" / "tactics.txt", 7


@cache
def reference():
    return playalike.play(GAME, ["simulated"] * 2, episodes=160)


def transcript(script):
    """From lines that name a map or start with a decision, to those lines with all that follows."""
    yield f"version {GAME.version}"
    for line in script:
        if line in MAPS:
            state, seen = GAME.start([{"map": line}], np.array([SEED])), 0
            yield line
            continue
        order, x, y = line.split()[:3]
        outcome = GAME.step(state, np.array([[(ORDERS.index(order), x, y)] * 2], np.float32))
        for numbers in (GAME.observe(state), GAME.legal(state), outcome.rewards):
            seen = zlib.crc32(np.nan_to_num(numbers * 100.0, nan=-1).round().astype("<i4").tobytes(), seen)
        events = (
            f"#{n}:{GAME.event_kinds[k]}({seat},{cause})" for _, n, k, seat, cause in outcome.events.tolist()
        )
        yield " ".join((order, x, y, f"{seen:08x}", *events))


def simulated_script():
    players = [playalike.Player(f"simulated:{seat}", GAME.population()) for seat in (0, 1)]
    for area in MAPS:
        table = play(GAME, [Match("", players, {"map": area}, SEED)]).table.sort("step")
        yield area
        yield from (
            f"{order} {x:.4f} {y:.4f}" for order, x, y in table.select("act.order", "act.x", "act.y").rows()
        )


def test_the_rules_have_not_changed():
    """After a deliberate change, raise the game's version and run this with PLAYALIKE_RECORD=1."""
    if os.environ.get("PLAYALIKE_RECORD"):
        PLAYTHROUGH.write_text("\n".join(transcript(simulated_script())) + "\n")
    recorded = PLAYTHROUGH.read_text().splitlines()
    assert list(transcript(recorded[1:])) == recorded
    assert sum(":knockout" in line for line in recorded) > 10


def test_they_say_what_they_are_and_give_every_order_legally():
    plays = reference()
    assert plays.table["kind"].unique().to_list() == ["simulated"]
    assert set(plays.table["act.order"]) == set(ORDERS) - {"wait"}
    assert plays.masks()[np.arange(len(plays)), plays.array("act")[:, 0].astype(int)].all()


def test_every_event_happens_and_every_way_to_win():
    events = reference().events()
    assert set(events["kind"]) == set(GAME.event_kinds)
    wins = events.filter(kind="win").join(events, left_on=("episode", "cause"), right_on=("episode", "id"))
    assert set(wins["kind_right"]) == {"knockout", "capture", "explosion", "time"}


def test_what_they_see_is_within_the_spec():
    for field, codes in zip(GAME.spec.observations, reference().array("obs").T, strict=True):
        if isinstance(field, playalike.Number):
            assert not ((codes < field.low) | (codes > field.high)).any(), field


def test_skill_pays():
    found = scores(reference())
    skills = [GAME.population().skill(row["player"]) for row in found]
    assert spearmanr(skills, [row["score"] for row in found]).statistic > 0.3


def test_they_beat_random_play_on_every_map():
    wins = playalike.play(GAME, ["simulated", "random"], episodes=24).events().filter(kind="win")
    assert (wins["seat"] == 0).sum() >= 22


def test_no_seat_has_an_edge():
    wins = playalike.play(GAME, ["simulated:1"] * 2, episodes=160).events().filter(kind="win")
    assert len(wins) > 140
    assert binomtest(wins["seat"].sum(), len(wins)).pvalue > 0.002


def test_the_tells_show_their_habits():
    measures = [tell.measure.alias(tell.name) for tell in GAME.tells]
    players = reference().table.sort("episode", "seat", "step").group_by("player").agg(measures)
    skills = [GAME.population().skill(name) for name in players["player"]]
    assert spearmanr(skills, players["aim error"]).statistic < -0.5
    for tell in GAME.tells:
        assert players[tell.name].max() > 1.5 * players[tell.name].min() >= 0


def test_they_go_on_when_much_is_unknown():
    table = reference().table.filter(pl.col("obs.foes_seen") > 0, pl.col("setup.map") == "village").head(200)
    agent = playalike.Player("simulated:1", GAME.population()).agent(setup={"map": "village"})
    for row in table.rows(named=True):
        blurred = ("friend", "sound", "target_x", "foe0_w", "foe1_y")
        seen = {
            name: None if name.startswith(blurred) else row[f"obs.{name}"] for name in GAME.spec.names("obs")
        }
        assert None not in agent.act(seen).values()

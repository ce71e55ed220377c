"""A tick that is like its match's earlier ones skips the checks, and nothing else does."""

import json
import random

import pytest
from msgspec import Raw
from serving import managing, opening, tick


@pytest.fixture(scope="module")
def manager(tmp_path_factory):
    with (
        managing(tmp_path_factory.mktemp("store"), shares=False) as opened,
        opened.trainer.paused(),
    ):
        yield opened


def observe(dice):
    foes = [{"id": n, "at": [dice.random(), dice.random()], "kind": "imp"} for n in range(dice.randrange(5))]
    return {"me": {"hp": dice.random(), "ammo": dice.randrange(9)}, "foes": foes, "zone": dice.choice("aé")}


ODDITIES = [
    lambda seen: seen["me"].update(hp="dead"),
    lambda seen: seen["me"].update(hp=True),
    lambda seen: seen["me"].update(hp=None),
    lambda seen: seen["me"].update(hp=float("nan")),
    lambda seen: seen["me"].update(hp=1),
    lambda seen: seen["me"].pop("ammo"),
    lambda seen: seen["foes"].append({"id": 9, "at": ["far", 0.5]}),
    lambda seen: seen["foes"].append({"id": 9, "at": "(1.5, 2)"}),
    lambda seen: seen.update({'say "hi"\n': 1}),
    lambda seen: seen.update(ammo=2**70),
]


@pytest.mark.parametrize("seed", range(len(ODDITIES)))
def test_a_match_is_recorded_and_warned_the_same_as_if_every_value_were_checked(manager, seed):
    dice, results = random.Random(seed), []
    ticks = [{"observation": observe(dice), "action": {"go": dice.choice("ab")}} for _ in range(150)]
    for at in (90, 140):
        ODDITIES[seed](ticks[at]["observation"])
    # A message that is not text cannot be recorded as it came.
    for name, spell in (("text", json.dumps), ("lines", lambda m: json.dumps(m, indent=1)), ("dict", dict)):
        manager.handle(opening(name := f"{name}{seed}", ["ana"], name), manager)
        messages = [spell(tick(step, [seat], name)) for step, seat in enumerate(ticks)]
        warnings = [manager.handle(message, manager).get("warning") for message in messages]
        rows = manager.host.matches[name].recorder.recall(0, 0)
        results.append((warnings, [(row.observation, row.act) for row in rows]))
        assert all(b"\n" not in bytes(row.obs) for row in rows)
    assert results[0] == results[1] == results[2]
    assert any(results[0][0]) == (seed in (0, 1, 6))


def test_a_usual_tick_is_recorded_as_it_came(manager):
    dice, raw = random.Random(0), []
    manager.handle(opening("usual", ["ana"], "usual"), manager)
    for step in range(200):
        message = manager.host.read(
            json.dumps(tick(step, [{"observation": observe(dice), "action": {"go": 1}}], "usual"))
        )
        raw.append(type(message.seats[0].observation) is Raw)
        manager.host.tick(message, manager)
    assert (raw[0], all(raw[60:])) == (False, True)

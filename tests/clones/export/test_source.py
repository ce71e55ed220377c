"""Clones as plain source, compiled and run over whole matches beside the native ones.

`shooter.jsonl.gz` has four matches of the simulated players in `benchmarks/raw/shooter`.
"""

import gzip
import json
import random
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from clones.export import raw_logs
from needs import needed

import playalike
from benchmarks.common import DATA
from benchmarks.drivers import DRIVERS, SUFFIXES, Moment, read_moments
from benchmarks.raw import overcooked, shooter, star
from playalike.core.schema.nested import flatten_items
from playalike.core.spec import Choice, Target

CLOSE, LANGUAGES = 1e-4, list(SUFFIXES)
PROGRAMS = {"c": "gcc", "c++": "g++", "csharp": "mcs", "gdscript": "godot3-server"}
SHOOTER = Path(__file__).with_name("shooter.jsonl.gz")


def clone_quickly(plays):
    plain = raw_logs.clone_briefly(plays)
    raw_logs.stir(plain.model)
    return raw_logs.with_tuned(plain)


@cache
def make_case(name):
    """The clones, a seat, and a whole match of it."""
    if name.startswith(("hunt", "errands")):
        log, _, method = name.partition(" by ")
        rows = [row for row in raw_logs.rows_of(log) if row["episode"] == 0]
        moments = [Moment(row["state"], row["input"]) for row in rows]
        return raw_logs.cloned(log, method or "tuned"), playalike.Seat(raw_logs.PLAYER), moments
    if name == "shooter":
        rows = list(map(json.loads, gzip.decompress(SHOOTER.read_bytes()).splitlines()))
        moments = [
            Moment(row, row["input"], row["kill"]) for row in rows if row["match"] == rows[-1]["match"]
        ]
        return (
            clone_quickly(playalike.read(SHOOTER, map=shooter.MAP)),
            playalike.Seat(rows[-1]["player"]),
            moments,
        )
    if name == "elements":
        plays = playalike.play(name, ["simulated"] * 4, episodes=2, steps=250)
    else:
        needed(DATA.is_dir(), "the data sets")
        plays = {"star": star, "overcooked": overcooked}[name].log()
        plays = plays.filter(pl.col("episode").is_in(plays.episodes[:: len(plays.episodes) // 4]))
    return clone_quickly(plays), *read_moments(plays)


def with_questions(spec, moments, seat, times):
    """Every so often it is asked, and half of those times some values are ruled out."""
    dice, asked = random.Random(0), []
    for step, moment in enumerate(moments):
        is_asked, legal = step < 3 or not (len(moments) - 1 - step) % (len(moments) // times), {}
        for one in spec.controls if is_asked and dice.random() < 0.5 else ():
            if isinstance(one, Target):
                things = flatten_items(spec.shapes["obs"].read(moment.observation, seat).values[one.of])
                legal[one.name] = [None, *(thing["id"] for thing in things[::2])]
            elif isinstance(one, Choice):
                legal[one.name] = dice.sample(one.values, (len(one.values) + 1) // 2)
        asked.append(replace(moment, is_asked=is_asked, legal=legal))
    return asked


@cache
def expect(name, strength, times=12):
    clones, seat, moments = make_case(name)
    player = (clones.at_strength(strength) if strength else clones)[seat.player]
    agent, expected = player.agent(seat=seat.number, setup=seat.setup), []
    for moment in (moments := with_questions(clones.spec, moments, seat.number, times)):
        if moment.is_asked:
            expected.append(list(agent.probabilities(moment.observation, moment.legal or None).values()))
        agent.watch(moment.observation, moment.action)
        agent.outcome(moment.after, moment.reward, moment.others)
    return moments, expected


def drive(language, clones, seat, moments, folder, strength=0):
    target = language.removesuffix("++")
    needed(shutil.which(PROGRAMS[language]), PROGRAMS[language])
    about = playalike.export(clones, file := folder / f"my-clones{SUFFIXES[target]}", target=target)
    return DRIVERS[language](file, about, clones.spec, seat, strength).play(moments)


def check(language, name, folder):
    clones, seat, _ = make_case(name)
    strength = 0.5 if clones.tuned else 0
    # With several heads, GDScript is slow to state its probabilities.
    moments, expected = expect(name, strength, 3 if language == "gdscript" else 12)
    said = drive(language, clones, seat, moments, folder, strength)
    for moment, (chances, action), native in zip(
        [m for m in moments if m.is_asked], said, expected, strict=True
    ):
        for own, theirs in zip(chances, native, strict=True):
            own = [own[id_] for id_ in theirs] if isinstance(own, dict) else own
            np.testing.assert_allclose(own, list(theirs.values()), atol=CLOSE)
        assert all(action.get(control) in values for control, values in moment.legal.items())
    return [action for _, action in said]


@pytest.mark.parametrize("name", ["shooter", "star", "overcooked", "hunt", "elements"])
def test_every_language_agrees_with_python_and_draws_alike(name, tmp_path):
    first, *rest = (check(language, name, tmp_path) for language in LANGUAGES)
    assert len({json.dumps(action) for action in first}) > 1
    for actions in rest:
        for own, theirs in zip(actions[:3], first, strict=False):
            assert own == {
                name: pytest.approx(x, abs=1e-2) if type(x) is float else x for name, x in theirs.items()
            }


@pytest.mark.parametrize("name", ["hunt by dpbm", "hunt by graph", "errands by style"])
def test_every_method_can_be_written_and_builds_as_cpp_too(name, tmp_path):
    assert check("c++", name, tmp_path)


def test_draws_follow_the_probabilities(tmp_path):
    clones, seat, moments = make_case("errands by style")
    plays = raw_logs.read("errands")
    forgetful = raw_logs.clone_briefly(plays, raw_logs.QUICK | {"memory": False})
    said = drive("c", forgetful, seat, [replace(moments[5], is_asked=True)] * 3000, tmp_path)
    shares = [
        np.mean([action["input.move"] == move for _, action in said])
        for move in clones.spec.controls[0].values
    ]
    assert sorted(shares)[-2] > 0.05
    np.testing.assert_allclose(shares, said[0][0][0], atol=0.04)


@pytest.mark.parametrize("language", LANGUAGES)
def test_of_too_many_things_it_sees_the_nearest(language, tmp_path):
    clones, seat, moments = make_case("shooter")
    dice, slots = random.Random(1), clones.spec.lists[0].slots
    foes = [
        {"id": n, "type": "Demon", "x": dice.uniform(-600, 600), "y": dice.uniform(-600, 600)}
        for n in range(3 * slots)
    ]
    crowded = replace(moments[0], observation=moments[0].observation | {"enemies": foes}, is_asked=True)
    ((chances, _),) = drive(language, clones, seat, [crowded], tmp_path)
    for own, theirs in zip(
        chances, clones[seat.player].agent().probabilities(crowded.observation).values(), strict=True
    ):
        np.testing.assert_allclose(own, list(theirs.values()), atol=CLOSE)


@pytest.mark.parametrize("language", LANGUAGES)
def test_any_name_stays_text(language, tmp_path):
    odd, dice = '*/ "??/\\\n%s é😀', random.Random(0)
    rows = [
        {
            "player": odd,
            "obs": {"int": dice.random(), "Int": step % 2, "速": odd * (step % 2) + "x"},
            "act": {"action": "ab"[step % 2], "9": step % 3},
        }
        for step in range(200)
    ]
    clones = raw_logs.clone_briefly(playalike.read(rows))
    (name,) = clones
    moment = Moment(rows[0]["obs"], rows[0]["act"], is_asked=True)
    ((chances, _),) = drive(language, clones, playalike.Seat("someone new"), [moment], tmp_path)
    native = clones.population.agent().probabilities(moment.observation)
    np.testing.assert_allclose(
        np.hstack(chances), [x for each in native.values() for x in each.values()], atol=CLOSE
    )
    assert json.dumps(name) in (tmp_path / f"my-clones{SUFFIXES[language]}").read_text()


def test_a_file_is_replaced_only_by_the_same_players(tmp_path, cli):
    (clones := make_case("elements")[0]).save(tmp_path / "clones")
    first, file = next(iter(clones)), tmp_path / "Rivals.cs"
    assert (
        "Wrote the clones of population"
        in cli("export", tmp_path / "clones", "--target", "csharp", "-o", file).out
    )
    assert playalike.export(clones, file, target="csharp")["name"] == "Rivals"
    for given, words in (
        ({"player": first}, "overwrite"),
        ({"seat": 1}, "Your game tells"),
        ({"target": "c"}, r"\.h or \.c"),
    ):
        with pytest.raises(playalike.InputError, match=words):
            playalike.export(clones, file, **{"target": "csharp"} | given)

"""Clones as plain source, given the names and values that real games have and tidy logs do not."""

import json
import math
import random
import shutil
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from clones.export import raw_logs
from clones.export.test_source import CLOSE, LANGUAGES, PROGRAMS, drive
from needs import needed

import playalike
from benchmarks.drivers import SUFFIXES, Moment, run

SEAT, KEYS = playalike.Seat("ana"), ["1", "2", ".", "W"]
CARDS = [20_000_001, 20_000_002, 7_000_000_003]


def make_foes(dice, count):
    return [
        {"id": dice.randrange(10**6), "x": dice.randint(-3, 3), "y": dice.randint(-3, 3)}
        | {"foes item": dice.random()}
        for _ in range(count)
    ]


def make_row(dice):
    seen = {name: dice.random() for name in ("range", "typeid", "nullptr", "stdin", "memberwise clone")}
    seen |= {"pos": {"x": dice.random(), "y": dice.random()}, "foes": make_foes(dice, dice.randrange(4))}
    seen |= {"手": dice.choice(["included", "sword"]), "hand": dice.choices("abcdef", k=dice.randrange(4))}
    action = {"chances": dice.choice(["left", "right", "up"]), "keys": dice.sample(KEYS, dice.randrange(3))}
    return {"player": SEAT.player, "obs": seen, "act": action}


@cache
def make_case():
    dice = random.Random(0)
    rows = [make_row(dice) for _ in range(300)]
    plays = playalike.read(rows, geometry=["position=pos.x:pos.y", "listed=foes.x:foes.y"])
    clones = raw_logs.clone_briefly(plays)
    raw_logs.stir(clones.model)
    return clones, [Moment(row["obs"], row["act"], is_asked=True) for row in rows[:12]]


def assert_agrees(language, moments, folder):
    clones, _ = make_case()
    agent, said = clones[SEAT.player].agent(), drive(language, clones, SEAT, moments, folder)
    for moment, (chances, _) in zip(moments, said, strict=True):
        native = agent.probabilities(moment.observation, moment.legal or None)
        expected = [chance for own in native.values() for chance in own.values()]
        np.testing.assert_allclose(np.hstack(chances), expected, atol=CLOSE)
        agent.watch(moment.observation, moment.action)
        agent.outcome(reward=moment.reward)
    return [action for _, action in said]


def change(moment, **seen):
    return replace(moment, observation=moment.observation | seen)


@pytest.mark.parametrize("language", ["c++", "csharp", "gdscript"])
def test_fields_may_be_named_as_keywords_and_types_are(language, tmp_path):
    assert_agrees(language, make_case()[1], tmp_path)


@pytest.mark.parametrize("language", LANGUAGES)
def test_odd_observations_are_seen_as_python_sees_them(language, tmp_path):
    dice, (first, *_) = random.Random(1), make_case()[1]
    moments = [
        change(first, foes=make_foes(dice, 60)),
        change(first, foes=[{"id": 1, "x": None, "y": None, "foes item": 0.5}, *make_foes(dice, 40)]),
        change(first, foes=make_foes(dice, 40), pos={"x": None, "y": None}),
        change(first, hand=dice.choices("abcdef", k=40)),
        change(first, 手="never seen"),
        change(first, 手="Sword"),
        change(first, range=None),
        replace(change(first, range=1e38), reward=1e38),
        first,
    ]
    # Only C's driver can read infinity.
    endless = [change(first, range=-math.inf), first] * (language == "c")
    assert_agrees(language, moments + endless, tmp_path)


@pytest.mark.parametrize("language", ["csharp", "gdscript"])
def test_legal_words_match_in_any_case(language, tmp_path):
    moments = [replace(each, legal={"chances": ["LEFT", "Up"]}) for each in make_case()[1]]
    actions = assert_agrees(language, moments, tmp_path)
    assert {action["chances"] for action in actions} == {"LEFT", "Up"}


@pytest.mark.parametrize("language", ["csharp", "gdscript"])
def test_with_no_legal_value_that_it_knows_it_takes_the_first_and_plays_on(language, tmp_path):
    clones, (first, *rest) = make_case()
    said = drive(language, clones, SEAT, [replace(first, legal={"chances": ["dig", "fly"]}), *rest], tmp_path)
    assert said[0][1]["chances"] == "dig"
    assert all(sum(own) == pytest.approx(1, abs=1e-3) for chances, _ in said for own in chances)


def test_files_of_any_name_build_together_in_csharp(tmp_path):
    needed(shutil.which("mcs"), "mcs")
    files = [tmp_path / f"{stem}.cs" for stem in ("Players", "Math", "System", "Draw1", "FoesItem", "Rivals")]
    names = [playalike.export(make_case()[0], file, target="csharp")["name"] for file in files]
    assert names[-1] == "Rivals"
    run("mcs", "-warnaserror", "-langversion:4", "-target:library", f"-out:{tmp_path / 'all.dll'}", *files)


@pytest.mark.parametrize("compiler", [("gcc", "-std=c99"), ("g++", "-std=c++20", "-x", "c++")])
def test_two_headers_build_together_with_no_warning(compiler, tmp_path):
    needed(shutil.which(compiler[0]), compiler[0])
    for stem in ("rivals", "size"):
        playalike.export(make_case()[0], tmp_path / f"{stem}.h", target="c")
    (main := tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "rivals.h"\n#include "size.h"\n#include "rivals.h"\n'
    )
    strict = "-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-pedantic", "-Werror"
    run(*compiler, *strict, "-fsyntax-only", main)


def test_other_clones_under_the_same_name_are_not_silently_left_out(tmp_path):
    needed(shutil.which("gcc"), "gcc")
    playalike.export(make_case()[0], tmp_path / "Rivals.c", target="c")
    playalike.export(clone_cards(), tmp_path / "rivals.h", target="c")
    (main := tmp_path / "main.c").write_text('#include "Rivals.c"\n#include "rivals.h"\n')
    with pytest.raises(AssertionError, match="redefinition"):
        run("gcc", "-fsyntax-only", main)


@cache
def clone_cards():
    dice = random.Random(0)
    rows = [
        {"player": "ana", "obs": {"x": dice.random()}, "act": {"card": dice.choice(CARDS)}}
        for _ in range(200)
    ]
    return raw_logs.clone_briefly(playalike.read(rows))


CARD_PLAYERS = {
    "c": """#include <stdio.h>
        #include "cards.h"
        int main(void) {
            static cards_t seat; static cards_observation seen;
            const int64_t hand[] = {20000002, 7000000003};
            cards_legal legal = {{hand, 2}};
            cards_init(&seat, "ana", 0, NULL, 1);
            for (int i = 0; i < 40; i++) printf("%lld\\n", (long long)cards_act(&seat, &seen, &legal).card);
        }""",
    "csharp": """class Game { static void Main() {
            var seat = new Cards("ana", seed: 1); var legal = new Cards.Legal();
            legal.Card.Add(20000002); legal.Card.Add(7000000003);
            for (int i = 0; i < 40; i++)
                System.Console.WriteLine(seat.Act(new Cards.Observation(), legal).Card);
        } }""",
    "gdscript": """extends SceneTree
func _init():
    var seat = load("res://cards.gd").new("ana", 0, null, 1)
    for i in 40:
        print(seat.act({}, {"card": [20000002, 7000000003]})["card"])
    quit()
""",
}


def play(language, file, program):
    """The lines that a program which uses the exported file prints."""
    needed(shutil.which(PROGRAMS[language]), PROGRAMS[language])
    main, built = file.with_name(f"main{SUFFIXES[language]}"), file.with_name("main.exe")
    main.write_text(program)
    if language == "gdscript":
        file.with_name("project.godot").write_text("config_version=4\n")
        done = run("godot3-server", "--path", file.parent, "--quit", "-s", main.name)
    elif language == "c":
        run("gcc", "-Wall", "-Wextra", "-Werror", "-x", "c", main, "-o", built, "-lm")
        done = run(built)
    else:
        run("mcs", "-warnaserror", f"-out:{built}", main, file)
        done = run("mono", built)
    return done.stdout.splitlines()


@pytest.mark.parametrize("language", LANGUAGES)
def test_ids_that_a_float_cannot_hold_stay_exact(language, tmp_path):
    playalike.export(clone_cards(), file := tmp_path / f"cards{SUFFIXES[language]}", target=language)
    played = [int(line) for line in play(language, file, CARD_PLAYERS[language]) if line.isdecimal()]
    assert sorted(set(played)) == CARDS[1:]
    assert min(map(played.count, CARDS[1:])) > 5


def test_an_action_that_is_one_vector_keeps_its_name(tmp_path):
    dice = random.Random(0)
    rows = [{"player": "ana", "act": {"stick": [dice.random(), dice.random()]}} for _ in range(200)]
    clones = raw_logs.clone_briefly(playalike.read(rows))
    assert playalike.export(clones, tmp_path / "Sticks.cs", target="csharp")["controls"][0] == "Stick0"
    playalike.export(clones, file := tmp_path / "my sticks.gd", target="gdscript")
    made = file.read_text().partition("var seat = ")[2].splitlines()[0]
    program = f"extends SceneTree\nfunc _init():\n    print(to_json({made}.act(null)))\n    quit()\n"
    assert len(json.loads(play("gdscript", file, program)[-1])["stick"]) == 2


def test_held_keys_that_are_digits_or_dots_stay_words_in_gdscript(tmp_path):
    playalike.export(make_case()[0], file := tmp_path / "keys.gd", target="gdscript")
    program = """extends SceneTree
func _init():
    var seat = load("res://keys.gd").new("ana", 0, null, 1)
    for i in 40:
        print(to_json(seat.act({})["keys"]))
    quit()
"""
    assert {key for line in play("gdscript", file, program)[-40:] for key in json.loads(line)} == {*KEYS}

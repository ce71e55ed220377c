"""What each design deals, and what becomes of it."""

import json
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from studies.running import made_study

from playalike.core.errors import InputError
from playalike.studies.analysis.analyse import analyse
from playalike.studies.answers import ANSWERS, Answers
from playalike.studies.clips.catalogue import read_catalogue, write_catalogue
from playalike.studies.designs.base import latin_row
from playalike.studies.dry_run import dry_run
from playalike.studies.sessions import build_pages
from playalike.studies.study import Study
from playalike.studies.template import render_template

PLAY = {"game": "elements"}


def builder(tmp_path, design, *changes, play=None):
    return Study.open(made_study(tmp_path / "study", design, play, changes)).builder


def trials(builder, place):
    return [page for page in build_pages(builder, place) if page.trial]


@pytest.mark.parametrize("size", [2, 3, 4, 5, 6])
def test_a_latin_square_balances_positions_and_neighbours(size):
    rows = [latin_row(range(size), row) for row in range(2 * size)]
    assert set(Counter(entry for row in rows for entry in enumerate(row)).values()) == {2}
    neighbours = Counter(pair for row in rows for pair in pairwise(row))
    assert (len(neighbours), set(neighbours.values())) == (size * (size - 1), {2})


def test_pairs_sides_and_clips_are_balanced(tmp_path):
    pairs = builder(tmp_path, "pairwise", ("^practice = true", "practice = false"))
    hands = [trials(pairs, place) for place in range(12)]
    sides = Counter(tuple(clip.condition for clip in page.clips) for hand in hands for page in hand)
    assert (len(sides), set(sides.values())) == (6, {18})
    assert set(Counter(frozenset(c.condition for c in hand[0].clips) for hand in hands).values()) == {4}
    for hand in hands:
        assert len({clip.name for page in hand for clip in page.clips}) == 18
        own = Counter(tuple(clip.condition for clip in page.clips) for page in hand)
        assert set(own.values()) == {1, 2}
    uses = Counter(clip.name for hand in hands for page in hand for clip in page.clips if not clip.is_bot)
    assert (len(uses), set(uses.values())) == (18, {4})


def test_the_cap_on_clips_drops_trials_and_counts_the_practice(tmp_path):
    capped = builder(tmp_path, "pairwise", ("^most_clips = 30", "most_clips = 9"))
    assert sum(len(page.clips) for page in build_pages(capped, 0)) == 8
    assert "3 trials, not 9" in capped.notes[0].message
    with pytest.raises(InputError, match="even one trial needs 19"):
        builder(tmp_path / "other", "grouping", ("^most_clips = 30", "most_clips = 18"))


@pytest.mark.parametrize(
    ("design", "after"),
    [("pairwise", [3, 6]), ("matching", [1, 2]), ("grouping", [None, 1]), ("rating", [1, 2])],
)
def test_two_unlike_attention_checks_are_spread_among_the_trials(tmp_path, design, after):
    made = builder(tmp_path, design)
    for pages in (build_pages(made, place) for place in range(20)):
        assert [before.trial for before, page in pairwise(pages) if page.kind == "check"] == after
        assert len({page.expected for page in pages if page.kind == "check"}) == 2


@pytest.mark.parametrize(("design", "each"), [("matching", 2), ("grouping", 3)])
def test_five_players_come_with_distinct_clips_in_no_telling_order(tmp_path, design, each):
    sorting, firsts = builder(tmp_path, design), Counter()
    for place in range(100):
        clips = [clip for page in build_pages(sorting, place) for clip in page.clips]
        assert len(set(clips)) == len(clips)
        for page in trials(sorting, place):
            assert list(Counter(clip.player for clip in page.clips).values()) == [each] * 5
        firsts[page.clips[0].player] += 1
    assert min(firsts.values()) >= 10


def test_judges_who_see_through_everything_are_always_right(tmp_path):
    def table(design, play=None):
        return dry_run(builder(tmp_path / design, design, play=play), 4, 1.0, 0).table

    is_right = (pl.col("call") == "bot") == (pl.col("kind") == "bot")
    mixed = table("pairwise").filter(pl.col("first_kind") != pl.col("second_kind"))
    assert (len(mixed), set(mixed["chosen"])) == (24, {"people"})
    assert len(table("matching").filter(is_right, pl.col("player") == pl.col("paired_with"))) == 40
    groups = table("grouping").filter(is_right).group_by("judge", "group", "player").len()
    assert groups["len"].to_list() == [3] * 20
    assert set(table("rating").filter(rating=10)["condition"]) == {"people"}
    assert len(table("substitution", PLAY).filter(is_right)) == 12


@pytest.mark.parametrize("design", ["pairwise", "matching", "grouping", "rating", "substitution"])
def test_a_dry_run_is_marked_and_leaves_no_answers(tmp_path, cli, design):
    folder = made_study(tmp_path / "study", design, PLAY if design == "substitution" else None)
    run = cli("study", "dry-run", folder, "--json")
    assert run.status == 0, run.err
    assert json.loads(run.out)["is_dry_run"]
    assert "dry run" in (folder / "dry-run" / "report.html").read_text().lower()
    assert "has no answers yet" in cli("study", "analyse", folder).err
    again = cli("study", "analyse", folder / "dry-run" / "answers.csv", "-o", tmp_path / "again", "--json")
    part = design if design in json.loads(run.out) else "sorting"
    assert json.loads(again.out)[part] == json.loads(run.out)[part]
    assert json.loads(again.out)["is_dry_run"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("^trials = 9", "trails = 9"), 'there is no setting "trails"'),
        (("^trials = 9", "trials = 0"), 'in "trials", it should be greater than or equal to 1'),
        (("^format = 1", "format = 2"), "newer playalike"),
        (("^title = .*", "title = “Curly”"), "straight quotes"),
        (('"gender"', '"age"'), "two questions have the name age"),
        ((r"range = \[18, 120\]", "range = [18, 120], points = 5"), "about number 1.*only one of"),
        (('^completed = ""', 'completed = "javascript:alert(1)"'), "give a completion code"),
        ((r"\Z", 'afterwards = [{ name = "a", text = "b" }]'), "Move it above the first"),
        (('^completed = ""', "completed = 1234"), "put it in quotes"),
        (("^alpha = 0.05", "alpha = 5"), "analysis alpha"),
        (('^design = "pairwise"', 'design = "rating"'), r"needs \[rating\]"),
    ],
)
def test_a_slip_in_the_file_is_named(tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        builder(tmp_path, "pairwise", change)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_file_may_be_saved_by_notepad(tmp_path, encoding):
    file = made_study(tmp_path / "study", "pairwise", changes=[("Who is", "Qui a été")]) / "study.toml"
    file.write_text(file.read_text("utf-8"), encoding, newline="\r\n")
    assert Study.open(file).plan.title == "Qui a été playing?"


@pytest.mark.parametrize("game", ["rps", "boxing"])
def test_a_substitution_study_needs_three_seats(tmp_path, cli, game):
    run = cli("study", "new", tmp_path / "study", "--design", "substitution", "--game", game)
    assert run.status != 0
    assert f"{game} has 2 seats, and a substitution study needs 3" in run.err
    assert not (tmp_path / "study").exists()
    assert cli("study", "new", tmp_path / "study", "--design", "substitution").status == 0
    rated = ["--design", "rating", "--game", game, "--agent", "random"]
    assert cli("study", "new", tmp_path / "duel", *rated).status == 0


@pytest.mark.parametrize("checks", [0, 1])
def test_an_interview_comes_before_the_guesses(tmp_path, checks):
    folder = made_study(tmp_path / "study", "substitution", PLAY)
    play = {"length": 100, "has_many_rounds": True, **PLAY}
    text = render_template("substitution", 0, 0, play, interview=True)
    (folder / "study.toml").write_text(text.replace("checks = 0", f"checks = {checks}"), "utf-8")
    kinds = [page.kind for page in build_pages(Study.open(folder).builder, 0)]
    assert kinds == [
        "welcome",
        *["match"] * 2,
        *["questions"] * 6,
        "guesses",
        *["check"] * checks,
        *["questions"] * 5,
        "consent",
        "about",
    ]


def test_few_players_who_differ_by_chance_are_not_taken_for_a_difference_between_conditions():
    random, found = np.random.default_rng(0), Counter()
    for _ in range(60):
        appeal, shown = random.normal(0, 0.7, (2, 3)), random.integers(12, size=(2, 150))
        first_wins = random.logistic(size=150) < appeal[0, shown[0] // 4] - appeal[1, shown[1] // 4]
        rows = {
            "judge": [str(row // 3) for row in range(150)],
            "chosen": np.where(first_wins, "first", "second"),
        }
        for side, clips in zip(("first", "second"), shown, strict=True):
            rows |= {
                side: side,
                f"{side}_clip": clips.astype(str),
                f"{side}_player": (clips // 4).astype(str),
            }
        table = pl.concat([pl.DataFrame(schema=ANSWERS["pairwise"]), pl.DataFrame(rows)], how="diagonal")
        found[analyse(Answers("pairwise", table))["pairwise"]["pairs"][0]["comparison"]["conclusion"]] += 1
    assert found["different"] <= 7


def test_a_pair_shares_its_scene(tmp_path):
    folder = made_study(tmp_path / "study", "pairwise", changes=[("^trials = 9", "trials = 3")])
    clips = read_catalogue(folder)
    write_catalogue(folder, [replace(clip, scene=f"map {place % 2}") for place, clip in enumerate(clips)])
    pages = [page for place in range(10) for page in trials(Study.open(folder).builder, place)]
    assert {len({clip.scene for clip in page.clips}) for page in pages} == {1}

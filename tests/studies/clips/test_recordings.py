import gzip
import json
from collections import Counter
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import playalike
from playalike.core.errors import InputError
from playalike.io.options import LogOptions
from playalike.io.writing import write
from playalike.judge.detectors import find_learner
from playalike.studies.clips import scores
from playalike.studies.clips.catalogue import read_catalogue
from playalike.studies.clips.clip import ClipRequest
from playalike.studies.clips.making import make_clips

STOCK, CYCLER = "opponent_prev_move", "prev_move_positive"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@cache
def played(agent, rival, matches, seed):
    return playalike.play("rps", [agent, rival], episodes=matches, steps=60, seed=seed)


def log(path, kind, agent="random", players=3, matches=6, rival=STOCK, seed=0):
    """Scripted play under made-up names and the given kind, against a stock bot or one another."""
    plays = played(agent, rival or agent, matches, seed)
    own = (pl.col("seat") == 0) | (rival is None)
    name = pl.format("name-{}", (pl.col("episode").rank("dense") + pl.col("seat")) % players)
    table = plays.table.with_columns(
        player=pl.when(own).then(name).otherwise("player"),
        kind=pl.when(own).then(pl.lit(kind)).otherwise("kind"),
    )
    return str(write(replace(plays, table=table), path))


def make(folder, *sources, **wanted):
    return make_clips(
        folder / "study", sources, LogOptions(), ClipRequest(**{"each": 3, "seconds": 10} | wanted)
    )


def cast(clips):
    return Counter((clip.condition, clip.kind) for clip in clips)


def test_films_differ_in_nothing_but_the_play(tmp_path):
    clips = make(tmp_path, log("people.csv", "human"), log("copies.parquet", "bot", CYCLER))
    assert cast(clips) == {("human", "human"): 3, ("copies", "bot"): 3}
    assert {clip.player for clip in clips} == {
        f"name-{n}{tag}" for n in range(3) for tag in ("", " (copies)")
    }
    assert read_catalogue(tmp_path / "study") == clips
    assert sorted(path.name for path in (tmp_path / "study").iterdir()) == ["clips", "clips.csv"]
    paths = list((tmp_path / "study/clips").iterdir())
    texts = [gzip.decompress(path.read_bytes()).decode() for path in paths]
    assert (
        len({(p.stat().st_size, p.stat().st_mtime, len(t)) for p, t in zip(paths, texts, strict=True)}) == 1
    )
    for text in texts:
        film = json.loads(text)
        assert (film["format"], film["step_seconds"], len(film["frames"])) == (1, 0.5, 20)
        assert not [word for word in ("name-", "human", "bot", "copies", "rps-", STOCK) if word in text]


def test_a_film_shows_the_steps_that_the_catalogue_names(tmp_path):
    make(tmp_path, log("people.csv", "human"), each=2)
    table = pl.read_csv("people.csv")
    for row in pl.read_csv("study/clips.csv").iter_rows(named=True):
        frames = json.loads(gzip.decompress((tmp_path / "study/clips" / row["clip"]).read_bytes()))["frames"]
        labels = [[s[3] for s in frame["groups"][0][1] if s[0] == "label"] for frame in frames]
        moves = [[text for text in texts if text in ("rock", "paper", "scissors")] for texts in labels]
        steps = pl.col("step").is_between(row["first_step"], row["last_step"])
        made = table.filter(steps, episode=row["episode"], seat=row["seat"])["act.move"]
        assert [both[row["seat"]] for both in moves] == made.to_list()


def test_the_adversary_is_watched_only_for_want_of_another_bot(tmp_path, caplog):
    assert cast(make(tmp_path, log("a.csv", "simulated"))) == {("simulated",) * 2: 3, (STOCK, "bot"): 3}
    assert "The seat may give the clips away" in caplog.text


def test_conditions_can_be_named(tmp_path, caplog):
    sources = [f"experts={log('a.csv', 'unknown')}", f"lag=0.3={log('b.csv', 'unknown')}"]
    clips = make(tmp_path, *sources, f"human={log('c=d.csv', 'simulated')}", people=["experts"])
    assert cast(clips) == {("experts", "human"): 3, ("lag=0.3", "bot"): 3, ("human", "simulated"): 3}
    assert "Taken to be bots: lag=0.3." in caplog.text


def test_the_seed_fixes_the_choice_but_not_the_names(tmp_path):
    source = log("a=b.csv", "human")
    first, again = (make(tmp_path / name, source, players=["name-1", STOCK]) for name in "ab")
    assert {clip.player for clip in first} == {"name-1", STOCK}
    assert [clip.match for clip in first] == [clip.match for clip in again]
    assert not {clip.name for clip in first} & {clip.name for clip in again}


@pytest.mark.parametrize(
    ("kind", "source", "wanted", "cause"),
    [
        ("unknown", "a.csv", {}, "human=a.csv"),
        ("bot", "human=a.csv", {}, "has only bots"),
        ("human", "x=b.csv", {}, 'no file or folder "b.csv"'),
        ("human", "a.csv", {"players": ["name1"]}, 'Did you mean "name-1"'),
        ("human", "a.csv", {"people": ["experts"]}, 'no condition "experts"'),
    ],
)
def test_a_refusal_leaves_nothing_behind(tmp_path, kind, source, wanted, cause):
    log("a.csv", kind)
    with pytest.raises(InputError, match=cause):
        make(tmp_path, source, **wanted)
    assert not (tmp_path / "study").exists()


def test_clips_are_never_replaced(tmp_path):
    clips = make(tmp_path, log("a.csv", "human"))
    with pytest.raises(InputError, match="has clips already"):
        make(tmp_path, "a.csv")
    assert read_catalogue(tmp_path / "study") == clips


def by_kind(clips):
    return ([clip.detector for clip in clips if clip.is_bot is side] for side in (False, True))


def test_no_clip_is_scored_by_a_model_that_saw_its_player_or_its_match(tmp_path, monkeypatch):
    trees, lessons, seen = find_learner("trees"), {}, []

    def names(sample, which):
        return {*sample.of("player")[which], *sample.of("episode")[which]}

    def fit(sample, which, labels, seed):
        model = trees.fit(sample, which, labels, seed)
        lessons[id(model)] = model, names(sample, which)
        return model

    def score(model, sample, which):
        if len(sample) == 8:
            seen.append(lessons[id(model)][1] & names(sample, which))
        return trees.scores(model, sample, which)

    spy = SimpleNamespace(fit=fit, scores=score, needs=lambda sample: sample)
    monkeypatch.setattr(scores, "find_learner", lambda _: spy)
    logs = [log(f"{k}.csv", k, a, 15, 45, None) for k, a in (("human", "random"), ("bot", CYCLER))]
    people, bots = by_kind(make(tmp_path, *logs, each=4))
    assert seen == [set()] * 8
    assert np.mean(people) < 0.3 < 0.7 < np.mean(bots)


def test_too_few_bots_give_no_scores_unless_a_detector_is_named(tmp_path, caplog):
    taught = [log(f"{k}.csv", k, a, 10, 30, None, len(k)) for k, a in (("human", "random"), ("bot", CYCLER))]
    playalike.train_detector(playalike.read(taught)).save("saved")
    sources = log("a.csv", "human", rival=None, seed=7), log("b.csv", "bot", CYCLER, rival=None, seed=8)
    assert {clip.detector for clip in make(tmp_path / "without", *sources)} == {None}
    assert caplog.text.count("3 people and 3 bots") == 1
    people, bots = by_kind(make(tmp_path, *sources, detector=tmp_path / "saved", seconds=6))
    assert max(people) < min(bots)


def test_the_running_count_of_soups_is_left_out(tmp_path):
    write(playalike.play("kitchen", ["cook"] * 2, episodes=1, steps=100), tmp_path / "cooks.parquet")
    (clip,) = make_clips(tmp_path / "study", ["cooks.parquet"], LogOptions(), ClipRequest(seconds=1, each=1))
    film = gzip.decompress((tmp_path / "study" / "clips" / clip.name).read_bytes())
    assert (b"serve" in film, b"Soups" in film) == (True, False)

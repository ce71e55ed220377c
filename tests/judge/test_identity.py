import json

import numpy as np
import polars as pl
import pytest
from made_up_logs import FAVOURITES, duels, solo

import playalike
from playalike.core.errors import InputError
from playalike.judge.evidence import CANDIDATE, PERSON, Evidence, Source
from playalike.judge.identity import compare_fingerprints, identify, trace_by_fingerprint, trace_by_likelihood
from playalike.judge.identity.tracing import WindowFingerprints, measure_similarity
from playalike.judge.windows import Windows, segment_bounds

SWAPPED = {"ana": "paper", "bo": "scissors", "cy": "rock"}


def evidence_of(people, candidates=None):
    logs = [(people, PERSON)] if candidates is None else [(people, PERSON), (candidates, CANDIDATE)]
    return Evidence.of([Source(plays, np.full(len(plays), side)) for plays, side in logs], people.spec)


def traced(people, candidates, window=60):
    evidence = evidence_of(people, candidates)
    return trace_by_fingerprint(evidence, Windows.covering(segment_bounds(evidence), window))


def read_duels(**options):
    return playalike.read(duels(**options))


def contrarians(matches, steps, seed=0, players=3):
    """Each answers the light in their own way, so that all have the same shares of actions and of pairs."""
    rng = np.random.default_rng(seed)
    match = np.arange(players * matches * steps) // steps
    light = rng.integers(players, size=len(match))
    move = np.where(rng.random(len(match)) < 0.8, light + match, rng.integers(players, size=len(match)))
    columns = {"episode": match, "player": match % players, "obs.light": light, "act.move": move % players}
    return playalike.read(pl.DataFrame(columns).with_columns(pl.format("m{}", "act.move").alias("act.move")))


def test_the_matrix_has_single_actions_below_the_diagonal_and_pairs_above():
    found = compare_fingerprints(evidence_of(solo({"act.move": list("ab" * 200 + "aabb" * 100)})))
    np.testing.assert_allclose(found["matrix"], [[1, np.sqrt(0.5)], [1, 1]], atol=0.01)
    assert found["within"]["pairs"] == pytest.approx(1, abs=0.01)
    assert found["between"]["pairs"] == pytest.approx(np.sqrt(0.5), abs=0.01)


def test_consistency_is_the_mean_cosine_between_a_players_own_matches():
    moves = list("a" * 40 + "b" * 20)
    plays = playalike.read(pl.DataFrame({"episode": np.arange(60) // 20, "player": "ana", "act.move": moves}))
    found = compare_fingerprints(evidence_of(plays))
    assert found["players"][0]["consistency"]["single"] == pytest.approx(1 / 3)
    assert found["between"] == {"single": None, "pairs": None, "situational": None}


def test_only_the_situational_fingerprint_tells_apart_players_with_the_same_shares():
    found = compare_fingerprints(evidence_of(contrarians(matches=3, steps=200)))
    gaps = {kind: found["within"][kind] - found["between"][kind] for kind in found["within"]}
    assert gaps["situational"] > 0.3
    assert max(gaps["single"], gaps["pairs"]) < 0.05


def test_a_crowd_of_candidates_does_not_push_the_people_out():
    sticks = {"act.x": np.random.default_rng(0).normal(size=3000)}
    people, crowd = solo({"act.x": sticks["act.x"][:40]}, ("yan", "zoe")), solo(sticks, range(60))
    found = compare_fingerprints(evidence_of(people, crowd))
    assert [player["side"] for player in found["players"]] == ["person"] * 2 + ["candidate"] * 38
    assert found["left_out"] == 22
    json.dumps(found, allow_nan=False)


@pytest.mark.parametrize("moves", ["ab", "a" * 100])
def test_next_to_no_play_gives_no_nonsense(moves):
    plays = solo({"act.move": list(moves)})
    json.dumps(compare_fingerprints(evidence_of(plays)), allow_nan=False)
    assert traced(plays, plays) is None


def test_faithful_candidates_are_traced_to_their_people_and_impostors_are_not():
    people = read_duels(episodes=9)
    faithful = traced(people, read_duels(episodes=9, seed=1))
    impostors = traced(people, read_duels(episodes=9, seed=1, favourites=SWAPPED))
    assert faithful["chance"] == pytest.approx(1 / 3)
    assert list(faithful["each"]) == list(FAVOURITES)
    assert min(faithful["candidates"]["value"], faithful["people"]["value"]) > 0.9
    assert impostors["candidates"]["value"] < 0.1 < 0.9 < impostors["people"]["value"]


def test_a_player_is_named_on_a_map_that_only_others_have_played():
    rng = np.random.default_rng(0)
    owners, maps = np.divmod(np.repeat(np.arange(60), 5), 5)
    habits = rng.normal(size=(12, 40))[owners] + 8 * rng.normal(size=(5, 40))[maps]
    habits += rng.normal(size=habits.shape)
    is_new = owners % 5 == maps
    known, asked = np.flatnonzero(~is_new), np.flatnonzero(is_new)
    found = measure_similarity(
        WindowFingerprints(habits, 5 * owners + maps, maps), known, owners[known], asked
    )
    assert (found.argmax(axis=1) == owners[asked]).mean() > 0.9


def test_a_window_is_never_traced_by_its_own_match():
    # Each match has a habit of its own and the players have none, so only a leak could beat chance.
    rng = np.random.default_rng(0)
    moves = np.concatenate([rng.choice(list("abcdef"), 240, p=rng.dirichlet([0.5] * 6)) for _ in range(60)])
    match = np.arange(len(moves)) // 240
    plays = playalike.read(pl.DataFrame({"episode": match, "player": match % 20, "act.move": moves}))
    found = traced(plays, plays)
    assert max(found["candidates"]["value"], found["people"]["value"]) < 0.15


def test_matches_too_short_for_a_window_are_traced_together():
    found = traced(contrarians(matches=200, steps=5), contrarians(matches=200, steps=5, seed=1))
    assert found["candidates"]["value"] > 0.9


def test_players_are_traced_by_one_stick_among_many():
    def log(seed):
        match = np.arange(2700) // 300
        sticks = np.random.default_rng(seed).normal(size=(5, len(match)))
        sticks[3] += match % 3 / 2
        controls = {f"act.stick{number}": stick for number, stick in enumerate(sticks)}
        return playalike.read(pl.DataFrame({"episode": match, "player": match % 3, **controls}))

    assert traced(log(0), log(1), window=150)["candidates"]["value"] > 0.6


def test_there_is_no_resemblance_without_two_shared_names():
    assert traced(read_duels(), read_duels(favourites={"ana": "rock", "di": "paper"})) is None


@pytest.fixture(scope="module")
def people():
    return read_duels()


@pytest.fixture(scope="module", params=["graph", "dpbm"])
def clones(request, people):
    return playalike.clone(people, method=request.param, holdout=0)


@pytest.mark.parametrize("with_fingerprints", [False, True])
def test_players_are_named_by_their_play_and_not_by_the_log(clones, people, with_fingerprints):
    unseen = read_duels(seed=1, favourites=SWAPPED)
    named = identify(clones, unseen, window=30, known=people if with_fingerprints else None)
    assert named.select("episode", "seat", "player", "first_step", "last_step").rows()[:3] == [
        ("e0", 0, "ana", 0, 29),
        ("e0", 0, "ana", 30, 59),
        ("e0", 1, "bo", 0, 29),
    ]
    assert (named["likeliest"].replace(FAVOURITES) == named["player"].replace(SWAPPED)).mean() > 0.9
    assert (named["probability"] >= named["runner_up_probability"]).all()


def test_less_play_gives_less_certainty(clones):
    unseen = read_duels(seed=1)
    glimpse, match = (identify(clones, unseen, window=length)["probability"].mean() for length in (1, 60))
    assert glimpse < 0.8 < 0.95 < match


def test_a_change_of_hands_within_a_match_is_found(clones, people):
    first, second = (duels(episodes=1, steps=120, seed=1, favourites=each) for each in (FAVOURITES, SWAPPED))
    shared = playalike.read(
        pl.concat([first.filter(pl.col("step") < 60), second.filter(pl.col("step") >= 60)])
    )
    assert identify(clones, shared, window=60, known=people).filter(seat=0)["likeliest"].to_list() == [
        "ana",
        "bo",
    ]


def test_resemblance_by_likelihood_gives_no_figure_for_play_that_was_learnt_from(clones, people):
    impostors = read_duels(seed=1, favourites=SWAPPED)
    found = trace_by_likelihood(clones, read_duels(seed=2), impostors, 60)
    assert found["candidates"]["value"] < 0.1 < 0.9 < found["people"]["value"]
    assert trace_by_likelihood(clones, people, impostors, 60)["people"] is None
    strangers = read_duels(favourites={"di": "rock", "ed": "paper"})
    assert trace_by_likelihood(clones, people, strangers, 60) is None
    assert trace_by_likelihood(clones, strangers, impostors, 60)["people"] is None


def test_what_cannot_be_named_says_why(clones, people):
    with pytest.raises(InputError, match=r"lacks obs\.light"):
        identify(clones, playalike.read(duels().drop("obs.light")))
    with pytest.raises(InputError, match="no whole decision"):
        identify(clones, playalike.read(duels().with_columns(pl.col("act.move") + "s")))
    with pytest.raises(InputError, match="none by cy"):
        identify(clones, people, known=people.filter(pl.col("player") != "cy"))
    with pytest.raises(InputError, match="at least one decision"):
        identify(clones, people, window=0)

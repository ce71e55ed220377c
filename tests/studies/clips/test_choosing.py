from collections import Counter

import pytest

from playalike.core.errors import InputError
from playalike.studies.clips.clip import ClipRequest
from playalike.studies.clips.selection import Appearance, choose_cuts, warn_of_counts, warn_of_imbalance

LENGTH = 10


def appearance(condition, player, match, seat=0, setup="", starts=(0, 10, 20)):
    traits = {"seat": f"seat {seat}", "set-up": setup, "opponent": ""}
    return Appearance(
        condition, player, "human" if condition == "human" else "bot", match, starts, seat, traits
    )


def codes(chosen):
    return [note.code for note in warn_of_imbalance(chosen, LENGTH, 1.0)]


def test_conditions_share_seats_set_ups_and_times_though_their_logs_do_not():
    people = [
        appearance("human", f"p{n % 6}", f"h{n}", n % 2, "abc"[n % 3], range(0, 90, 10)) for n in range(24)
    ]
    bots = [appearance("bot", "bot", f"b{n}", 1, "ab"[n % 2]) for n in range(8)]
    chosen = choose_cuts(people + bots, LENGTH, ClipRequest(each=8))
    human, bot = (
        Counter((c.appearance.seat, c.appearance.traits["set-up"], c.start) for c in own)
        for own in chosen.values()
    )
    assert human == bot
    assert human.total() == 8
    assert codes(chosen) == []


def test_clips_are_spread_over_players_and_matches():
    appearances = [appearance("human", f"p{min(n, 3)}", f"m{n}") for n in range(20)]
    (cuts,) = choose_cuts(appearances, LENGTH, ClipRequest(each=8)).values()
    assert set(Counter(cut.appearance.player for cut in cuts).values()) == {2}
    assert len({cut.appearance.match for cut in cuts}) == 5


def test_no_moment_is_shown_twice_even_from_another_seat():
    appearances = [
        appearance("human", "ana", "m", 0, starts=(0, 10, 20, 30)),
        appearance("bot", "it", "m", 1, starts=(0, 10, 20, 30)),
    ]
    chosen = choose_cuts(appearances, LENGTH, ClipRequest(each=3))
    assert sorted(cut.start for cuts in chosen.values() for cut in cuts) == [0, 10, 20, 30]
    assert "human (2), bot (2)" in next(warn_of_counts(chosen, ClipRequest(each=3))).message
    with pytest.raises(InputError, match="none is shown twice"):
        choose_cuts(
            [appearance("human", "ana", "m", starts=[0]), appearance("bot", "it", "m", 1, starts=[5])],
            LENGTH,
            ClipRequest(),
        )


def test_what_cannot_be_balanced_is_told():
    appearances = [
        appearance("human", "ana", "a", 0, "yard"),
        appearance("bot", "it", "b", 1, "hall", (50, 60, 70)),
    ]
    assert codes(choose_cuts(appearances, LENGTH, ClipRequest(each=3))) == [
        "uneven-seat",
        "uneven-set-up",
        "uneven-time",
    ]


def test_five_players_are_those_with_most_matches_and_bots_of_two_conditions():
    played = {("human", f"p{n}"): n for n in range(1, 6)} | {("x", "x1"): 6, ("x", "x2"): 5, ("y", "y1"): 3}
    appearances = [
        appearance(*who, f"{who[1]}-{n}", n % 2) for who, count in played.items() for n in range(count)
    ]
    chosen = choose_cuts(appearances, LENGTH, ClipRequest(each=3, by_player=True))
    matches = {player: len({cut.appearance.match for cut in cuts}) for player, cuts in chosen.items()}
    assert matches == dict.fromkeys(["p3", "p4", "p5", "x1", "y1"], 3)


@pytest.mark.parametrize("seat", [0, 1])
def test_of_equal_players_those_in_the_bots_seat_are_taken(seat):
    people = [appearance("human", f"p{n}", f"m{n}", n % 2) for n in range(8)]
    bots = [appearance(name, name, name, seat) for name in "xy"]
    chosen = choose_cuts(people + bots, LENGTH, ClipRequest(each=2, by_player=True))
    assert [cut.appearance.seat for cuts in chosen.values() for cut in cuts] == [seat] * 10

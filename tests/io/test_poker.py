import json
import random
import sys
from contextlib import suppress

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pokerkit import StandardHighHand

from playalike.api.reading import read
from playalike.core.errors import InputError
from playalike.io.loading.sheets import load
from playalike.io.options import LogOptions
from playalike.io.readers.poker import strength
from playalike.io.readers.poker.cards import describe

DECK = [rank + suit for suit in "cdhs" for rank in "23456789TJQKA"]
CARDS = ["Ah", "Kh", "7c", "2d", "Qs", "Qd", "Qh", "Jh", "3c", "9s", "4h"]
"""Two for each of three players, and then the board."""
BETTING = (
    ["p3 cbr 6", "p1 cc", "p2 cc"],
    ["p1 cc", "p2 cc", "p3 cbr 9", "p1 cbr 36", "p2 f", "p3 cc"],
    ["p1 cc", "p3 cc"],
    ["p1 cbr 58", "p3 cc"],
)


def hand(cards=CARDS, **changes):
    holes = ["".join(cards[at : at + 2]) for at in (0, 2, 4)]
    actions = [f"d dh p{seat} {hole}" for seat, hole in enumerate(holes, 1)] + BETTING[0]
    for dealt, betting in zip(("".join(cards[6:9]), *cards[9:]), BETTING[1:], strict=True):
        actions += [f"d db {dealt}", *betting]
    fields = {
        "variant": "NT",
        "antes": [0, 0, 0],
        "blinds_or_straddles": [1, 2, 0],
        "min_bet": 2,
        "starting_stacks": [100, 200, 300],
        "actions": [*actions, f"p1 sm {holes[0]}", f"p3 sm {holes[2]}"],
        "players": ["ana", "bo", "cy"],
    } | changes
    return "".join(f"{key} = {json.dumps(value)}\n" for key, value in fields.items() if value is not None)


def seen(plays, step, *names):
    return plays.table.filter(step=step).select(f"obs.{name}" for name in names).row(0)


def test_a_hand_is_its_decisions_whatever_the_file_is_called(log):
    table = read(log(hand(), "hand.txt")).table
    assert table.select("player", "act.move", "act.raise_size", "legal.move").rows()[3:9] == [
        ("ana", "call", 0, ["fold", "call", "raise"]),
        ("bo", "call", 0, ["fold", "call", "raise"]),
        ("cy", "raise", 0.5, ["fold", "call", "raise"]),
        ("ana", "raise", 0.75, ["fold", "call", "raise"]),
        ("bo", "fold", 0, ["fold", "call", "raise"]),
        ("cy", "call", 0, ["fold", "call", "raise"]),
    ]
    assert table["legal.move"][-1].to_list() == ["fold", "call"]
    assert table.filter(pl.col("reward") != 0).select("step", "player", "reward").rows() == [
        (7, "bo", -6),
        (11, "ana", 106),
        (12, "cy", -100),
    ]


def test_a_player_sees_the_table_in_big_blinds(log):
    plays = read(log(hand(), "hand.phh"))
    assert seen(plays, 0, "position", "starting_hand", "pot", "to_call") == ("button", "QQ", 1.5, 1)
    assert seen(plays, 6, "street", "pot", "to_call", "pot_odds", "stack") == ("flop", 13.5, 4.5, 0.25, 47)
    assert seen(plays, 6, "raises", "rivals", "last_raiser", "last_raise_size") == (1, 2, "behind", 0.5)
    assert seen(plays, 6, "made_hand", "flush_draw", "straight_draws", "overcards") == (
        "high card",
        True,
        1,
        2,
    )
    assert seen(plays, 8, "made_hand", "beats", "effective_stack", "board_suited") == ("trips", 1, 42.5, 2)


@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(st.permutations(DECK), st.integers(0, 2), st.integers(0, 3))
def test_no_observation_depends_on_a_card_that_its_player_has_not_seen(log, deck, seat, street):
    visible = {2 * seat, 2 * seat + 1, *range(6, (6, 9, 10, 11)[street])}
    other = [card if place in visible else deck[place + 11] for place, card in enumerate(deck[:11])]
    steps = sum(map(len, BETTING[: street + 1]))
    first, second = (
        load(log(hand(cards), "hand.phh"), LogOptions()).sheets[0].table.head(steps).select("seat", "^obs.*$")
        for cards in (deck[:11], other)
    )
    assert first.filter(seat=seat).equals(second.filter(seat=seat))


def test_cards_that_were_never_shown_leave_the_rest_of_the_observation(log):
    plays = read(log(hand([*CARDS[:2], "??", "??", *CARDS[4:]]), "hand.phh"))
    assert seen(plays, 4, "equity", "high_card", "board_high", "pot") == (None, None, 12, 9)


def test_hands_are_ranked_as_pokerkit_ranks_them():
    rng = random.Random(0)
    decks = [DECK, DECK[:26], [card for card in DECK if card[0] in "A2345K"]]
    deals = [rng.sample(range(len(deck)), 7) for deck in decks for _ in range(150)]
    deals = [[decks[index // 150][card] for card in deal] for index, deal in enumerate(deals)]
    ours = pl.Series([strength.value(sum(1 << DECK.index(card) for card in deal)) for deal in deals])
    theirs = pl.Series([StandardHighHand.from_game("".join(deal)).entry.index for deal in deals])
    assert ours.rank().equals(theirs.rank())
    assert (ours // 2**strength.CATEGORY_SHIFT).n_unique() == 9


@pytest.mark.parametrize(
    ("hole", "equity"), [(("As", "Ad"), 0.852), (("Kh", "Ah"), 0.670), (("7c", "2d"), 0.346)]
)
def test_equity_is_that_of_the_well_known_tables(hole, equity):
    assert describe(hole, ())["equity"] == pytest.approx(equity, abs=0.007)


def test_hands_sort_by_number_across_files_and_within_them(log, tmp_path):
    for name in ("9/2", "9/10", "10/1", "10b/1"):
        log(hand(), f"{name}.phh")
    log(f"[10]\n{hand()}\n[9] # late\n{hand()}", "11.phhs")
    assert read(tmp_path).episodes == ["09/02", "09/10", "10/01", "10b/01", "11/09", "11/10"]
    assert load(tmp_path, LogOptions()).counts() == {"hands": 6}
    assert read(tmp_path / "9", player="@file").players == ["10", "2"]


def test_fixed_limit_heads_up_for_cents_with_no_names(log, notes):
    actions = ["d dh p1 ????", "d dh p2 AsAd", "p2 cbr 0.2", "p1 f # too weak"]
    stakes = {"antes": [0, 0], "blinds_or_straddles": [0.05, 0.1], "small_bet": 0.1, "big_bet": 0.2}
    text = hand(variant="FT", starting_stacks=[1.5, 2.25], actions=actions, players=None, **stakes)
    plays = read(log(text, "hand.phh"))
    assert plays.table.select("player", "obs.position", "reward").rows() == [
        ("p2", "button", 0.1),
        ("p1", "big blind", -0.1),
    ]
    assert "unnamed-players" in notes(plays)


def test_a_move_that_the_file_leaves_out_is_not_learnt_from(log, notes):
    plays = read(log(hand().replace('"p2 f", ', ""), "hand.phh"))
    assert "fold" not in plays.table["act.move"]
    assert "unrecorded-moves" in notes(plays)


BAD_HANDS = {
    'the variant "PO" cannot be read': hand(variant="PO"),
    '"min_bet" is missing': hand(min_bet=None),
    '"antes" must be a list of 3': hand(antes=[0]),
    '"lots" in "starting_stacks"': hand(starting_stacks=[1, 2, "lots"]),
    'action 4, "p3 cbr 600", cannot be played': hand().replace("cbr 6", "cbr 600"),
    "dealt twice": hand([*CARDS[:6], "Ah", *CARDS[7:]]),
    "cut short": hand()[:200],
    "nested deeper": hand() + "x = " + "[" * 5000,
    "32 levels": hand() + "x." * 50_000 + "x = 1",
    "longer than the limit": hand() + "#" * 2**20,
    "2 to 23 players": hand(starting_stacks=[100] * 1000),
}


@pytest.mark.parametrize("cause", BAD_HANDS)
def test_a_bad_hand_is_refused_by_name_or_skipped(log, tmp_path, refusal, notes, cause):
    log(hand(), "1.phh")
    path = log(BAD_HANDS[cause], "2.phh")
    assert refusal(tmp_path).startswith(f"{path}: ")
    assert cause in refusal(tmp_path)
    plays = read(tmp_path, skip_bad_rows=True)
    assert plays.episodes == ["1"]
    assert cause in notes(plays)["skipped-hands"]


def test_a_file_that_a_crash_left_as_zeros_is_refused_or_skipped(log, tmp_path, refusal):
    log(hand(), "1.phh")
    log(bytes(512), "2.phh")
    assert "2.phh is not text" in refusal(tmp_path)
    assert read(tmp_path, salvage=True).episodes == ["1"]


def test_the_user_says_who_is_a_bot(log):
    path = log(hand(), "hand.phh")
    assert set(read(path).table["kind"]) == {"unknown"}
    table = read(path, player="player", kind="player", bot_values="bo").table
    assert dict(table.select("player", "kind").rows()) == {"ana": "human", "bo": "bot", "cy": "human"}


def test_the_whole_hands_of_a_cut_file_are_salvaged(log, refusal):
    path = log(f"[1]\n{hand()}[2]\n{hand()[:205]}\n", "hands.phhs")
    assert "hand [2]" in refusal(path)
    assert "line 15" in refusal(path)
    assert read(path, salvage=True).episodes == ["hands/1"]


def test_nothing_to_learn_from_is_refused(log, refusal):
    assert "is empty" in refusal(log("", "hand.phh"))
    assert "no fold, call or raise" in refusal(log(hand(actions=[]), "hand.phh"))


def test_the_missing_extra_is_named(log, refusal, monkeypatch):
    for module in [name for name in sys.modules if name.startswith("playalike.io.readers.poker.")]:
        monkeypatch.delitem(sys.modules, module)
    monkeypatch.setitem(sys.modules, "pokerkit", None)
    assert 'pip install "playalike[poker]"' in refusal(log(hand(), "hand.phh"))


@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(st.data())
def test_a_damaged_hand_is_read_or_refused(log, data):
    words = hand().replace(",", " ,").split(" ")
    strays = st.sampled_from([*words, "nan", "inf", "-1", "0", '0"', 'nan"', '????"', "[]", "true", "1e99"])
    for place, word in data.draw(st.lists(st.tuples(st.integers(0, len(words) - 1), strays), max_size=3)):
        words[place] = word
    with suppress(InputError):
        assert set(read(log(" ".join(words), "hand.phh")).table["act.move"]) <= {"fold", "call", "raise"}


def test_the_pluribus_hands_have_their_published_counts(data):
    plays = read(data / "pluribus-poker" / "hands.tar.gz")
    assert (len(plays.episodes), len(plays.players), plays.episodes[:2]) == (6886, 14, ["030/000", "030/001"])
    assert dict(plays.table["act.move"].value_counts().rows()) == {
        "fold": 33224,
        "call": 16981,
        "raise": 12772,
    }
    assert not plays.notes

"""What a player makes of their own two cards and the board."""

from collections.abc import Sequence
from functools import lru_cache

from playalike.core.spec import Values
from playalike.io.readers.poker import strength
from playalike.io.readers.poker.strength import RANKS, SUITS

RANK_LETTERS, SUIT_LETTERS = "23456789TJQKA", "cdhs"
MADE_HANDS = (
    "high card",
    "pair",
    "two pair",
    "trips",
    "straight",
    "flush",
    "full house",
    "quads",
    "straight flush",
)
_CARDS = {
    rank + suit: RANKS * row + column
    for row, suit in enumerate(SUIT_LETTERS)
    for column, rank in enumerate(RANK_LETTERS)
}
_LOWEST_RANK = 2
_PREFLOP_ROUNDS = 32


@lru_cache(maxsize=4096)
def describe(hole: tuple[str, ...], board: tuple[str, ...]) -> Values:
    """Cards are written as in `Ah`. What rests on one that is not known, `??`, is left out."""
    own, shared = ([_CARDS[card] for card in cards if card in _CARDS] for cards in (hole, board))
    knows_hole, knows_board = len(own) == 2, len(shared) == len(board)
    return {
        **(_describe_hole(own) if knows_hole else {}),
        **(_describe_board(shared) if knows_board and shared else {}),
        **(_describe_hand(own, shared) if knows_hole and knows_board else {}),
    }


def _describe_hole(hole: Sequence[int]) -> Values:
    low, high = sorted(card % RANKS for card in hole)
    return {
        "high_card": high + _LOWEST_RANK,
        "low_card": low + _LOWEST_RANK,
        "gap": high - low,
        "pocket_pair": high == low,
        "suited": hole[0] // RANKS == hole[1] // RANKS,
    }


def _describe_board(board: Sequence[int]) -> Values:
    ranks = _ranks(board)
    line = ranks << 1 | ranks >> strength.ACE
    return {
        "board_high": ranks.bit_length() - 1 + _LOWEST_RANK,
        "board_paired": ranks.bit_count() < len(board),
        "board_suited": max(_suit_counts(board)),
        "board_connected": max((line >> low & 0b11111).bit_count() for low in range(RANKS)),
    }


def _describe_hand(hole: Sequence[int], board: Sequence[int]) -> Values:
    if not board:
        low, high = sorted(card % RANKS for card in hole)
        return _describe_starting_hand(low, high, hole[0] // RANKS == hole[1] // RANKS)
    category, on_board = (
        strength.value(_to_bits(cards)) >> strength.CATEGORY_SHIFT for cards in ([*hole, *board], board)
    )
    own, shared = _ranks(hole), _ranks(board)
    is_drawing = len(board) < 5
    suits = zip(_suit_counts(hole), _suit_counts(board), strict=True)
    suited = max(held + dealt for held, dealt in suits if held)
    outs = sum(
        strength.straight(own | shared | 1 << rank) > strength.straight(shared | 1 << rank)
        for rank in range(RANKS)
    )
    return {
        "made_hand": MADE_HANDS[category],
        "improves_board": category > on_board,
        "top_pair": (own & shared).bit_length() == shared.bit_length(),
        "overcards": sum(card % RANKS >= shared.bit_length() for card in hole),
        "flush_draw": is_drawing and suited == 4,
        "backdoor_flush": len(board) == 3 and suited == 3,
        "straight_draws": outs if is_drawing and category < strength.STRAIGHT else 0,
        **_estimate_odds(_to_bits(hole), _to_bits(board), rounds=1),
    }


@lru_cache(maxsize=RANKS**2)
def _describe_starting_hand(low: int, high: int, is_suited: bool) -> Values:
    name = RANK_LETTERS[high] + RANK_LETTERS[low] + ("" if low == high else "s" if is_suited else "o")
    hole = _to_bits([low, high if is_suited else high + RANKS])
    return {"starting_hand": name, **_estimate_odds(hole, 0, _PREFLOP_ROUNDS)}


def _estimate_odds(hole: int, board: int, rounds: int) -> Values:
    shares = (round(share, 3) for share in strength.odds(hole, board, rounds))
    return dict(zip(("beats", "equity", "equity_against_strong"), shares, strict=True))


def _to_bits(cards: Sequence[int]) -> int:
    return sum(1 << card for card in set(cards))


def _ranks(cards: Sequence[int]) -> int:
    return _to_bits([card % RANKS for card in cards])


def _suit_counts(cards: Sequence[int]) -> list[int]:
    return [sum(card // RANKS == suit for card in cards) for suit in range(SUITS)]

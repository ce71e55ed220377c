"""How good a hold'em hand is. pokerkit ranks hands too, but equity takes thousands of rankings a decision.

A set of cards is one integer, with thirteen bits for each suit.
"""

import numpy as np

from playalike.core.jit import compiled

RANKS, SUITS = 13, 4
SIX, TEN, ACE = 4, 8, 12
HIGH_CARD, PAIR, TWO_PAIR, TRIPS, STRAIGHT, FLUSH, FULL_HOUSE, QUADS, STRAIGHT_FLUSH = range(9)
CATEGORY_SHIFT = 2 * RANKS
_SUIT = (1 << RANKS) - 1
_BOARD = 5
_COUNT = np.array([ranks.bit_count() for ranks in range(_SUIT + 1)])
_TOP = np.array([1 << ranks.bit_length() >> 1 for ranks in range(_SUIT + 1)])


@compiled
def suit_of(cards: int, suit: int) -> int:
    return cards >> RANKS * suit & _SUIT


@compiled
def straight(ranks: int) -> int:
    """The bit of the highest straight's top card, or 0."""
    line = ranks << 1 | ranks >> ACE  # An ace also counts as one.
    return int(_TOP[(line & line << 1 & line << 2 & line << 3 & line << 4) >> 1 & _SUIT])


@compiled
def _best(ranks: int, count: int) -> int:
    while _COUNT[ranks] > count:
        ranks &= ranks - 1
    return ranks


@compiled
def _value(category: int, main: int, kickers: int) -> int:
    return category << CATEGORY_SHIFT | main << RANKS | kickers


@compiled
def value(cards: int) -> int:
    """Of the best hand among up to seven cards. The higher value wins."""
    once = twice = thrice = four_times = 0
    for suit in range(SUITS):
        ranks = suit_of(cards, suit)
        # Seven cards cannot hold both a flush and a full house or quads.
        if _COUNT[ranks] >= 5:
            top = straight(ranks)
            return _value(STRAIGHT_FLUSH, top, 0) if top else _value(FLUSH, _best(ranks, 5), 0)
        four_times |= thrice & ranks
        thrice |= twice & ranks
        twice |= once & ranks
        once |= ranks
    trips = _best(thrice, 1)
    if four_times:
        return _value(QUADS, four_times, _best(once ^ four_times, 1))
    if trips and twice != trips:
        return _value(FULL_HOUSE, trips, _best(twice ^ trips, 1))
    if straight(once):
        return _value(STRAIGHT, straight(once), 0)
    if trips:
        return _value(TRIPS, trips, _best(once ^ trips, 2))
    pairs = _best(twice, 2)
    return _value(_COUNT[pairs], pairs, _best(once ^ pairs, 5 - 2 * _COUNT[pairs]))


@compiled
def _is_strong(first: int, second: int) -> bool:
    """Sixes or better, two cards of ten or above, or a suited ace: the best fifth or so of holdings."""
    low, high = min(first % RANKS, second % RANKS), max(first % RANKS, second % RANKS)
    is_suited = first // RANKS == second // RANKS
    return low >= TEN or low == high >= SIX or (is_suited and high == ACE)


@compiled
def _share(own: int, other: int) -> float:
    return 1.0 if own > other else 0.5 if own == other else 0.0


@compiled
def odds(hole: int, board: int, rounds: int) -> tuple[float, float, float]:
    """The share of holdings beaten now, and the equity against any holding and against a strong one.

    Each holding is met `rounds` times, on boards that depend on nothing but these arguments.
    """
    deck = np.array([card for card in range(RANKS * SUITS) if not (hole | board) >> card & 1])
    to_come = _BOARD - (RANKS * SUITS - 2 - len(deck))
    now, rng_state = value(hole | board), 1
    holdings = strong_holdings = 0
    beaten = equity = strong_equity = 0.0
    for index, first in enumerate(deck):
        for second in deck[:index]:
            other, won = 1 << first | 1 << second, 0.0
            for _ in range(rounds):
                full, missing = board, to_come
                while missing:
                    rng_state = (rng_state * 1664525 + 1013904223) & 0xFFFFFFFF
                    card = 1 << deck[rng_state * len(deck) >> 32]
                    if not card & (full | other):
                        full, missing = full | card, missing - 1
                won += _share(value(hole | full), value(other | full)) / rounds
            holdings += 1
            beaten += _share(now, value(other | board))
            equity += won
            if _is_strong(first, second):
                strong_holdings += 1
                strong_equity += won
    return beaten / holdings, equity / holdings, strong_equity / strong_holdings

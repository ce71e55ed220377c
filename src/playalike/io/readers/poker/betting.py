"""A hand played through pokerkit's rules, as the decisions in it and what each was made on."""

import math
import warnings
from dataclasses import dataclass, field
from typing import Any

from pokerkit import CheckingOrCalling, CompletionBettingOrRaisingTo, Folding, HandHistory, State

from playalike.io.cells import quote
from playalike.io.readers.poker import cards
from playalike.io.readers.poker.notation import BadHandError

FOLD, CALL, RAISE = MOVES = ("fold", "call", "raise")
STREETS = ("preflop", "flop", "turn", "river")
_LATE_POSITIONS = ("button", "cutoff", "hijack", "lojack")
_MOVE_OF = {Folding: FOLD, CheckingOrCalling: CALL, CompletionBettingOrRaisingTo: RAISE}
_BROKEN_RULES = (ValueError, ArithmeticError, LookupError, AssertionError)


@dataclass
class BettingDecision:
    seat: int
    seen: dict[str, Any]
    legal: list[str]
    highest_bet: float
    pot_after_call: float
    move: str = ""
    size: float = 0.0
    """What a raise adds to the highest bet, as a share of the pot after a call."""
    is_recorded: bool = True
    """False for a fold or a check that the file leaves out, and that pokerkit fills in."""


@dataclass
class PlayedHand:
    decisions: list[BettingDecision] = field(default_factory=list)
    winnings: list[float | None] = field(default_factory=list)
    """Each seat's chips at the end less those at the start, where they are known."""


def play_hand(hand: HandHistory) -> PlayedHand:
    result, accepted, operations = PlayedHand(), 0, 0
    waiting = None
    big_blind = float(_find_big_blind(hand))
    try:
        with warnings.catch_warnings(action="ignore"):
            for state, action in hand.state_actions:
                accepted += action is not None
                for operation in state.operations[operations:]:
                    if waiting and type(operation) in _MOVE_OF:
                        waiting.move, waiting.is_recorded = _MOVE_OF[type(operation)], action is not None
                        if isinstance(operation, CompletionBettingOrRaisingTo):
                            waiting.size = (
                                float(operation.amount) - waiting.highest_bet
                            ) / waiting.pot_after_call
                        result.decisions.append(waiting)
                operations = len(state.operations)
                waiting = _observe(state, result.decisions, big_blind)
    except _BROKEN_RULES as error:
        if operations and accepted < len(hand.actions):
            raise BadHandError(
                f"action {accepted + 1}, {quote(hand.actions[accepted])}, cannot be played."
            ) from None
        raise BadHandError(f"the hand cannot be played. {error}") from None
    result.winnings = _count_winnings(hand, state)
    return result


def _find_big_blind(hand: HandHistory) -> int:
    """Blinds after the first two are straddles. A game of antes alone is measured by its smallest bet."""
    blinds = hand.blinds_or_straddles or []
    return max(blinds[:2]) if max(blinds[:2]) > 0 else hand.min_bet or hand.small_bet or 1


def _count_winnings(hand: HandHistory, state: State) -> list[float | None]:
    """The file's own figures come first, since they allow for the house's rake."""
    if hand.finishing_stacks:
        ends = zip(hand.starting_stacks, hand.finishing_stacks, strict=True)
        if all(math.isfinite(stack) for stack in (*hand.starting_stacks, *hand.finishing_stacks)):
            return [float(end - start) for start, end in ends]
    is_settled = not state.status and all(map(math.isfinite, state.payoffs))
    return [float(payoff) if is_settled else None for payoff in state.payoffs]


def _observe(state: State, earlier: list[BettingDecision], big_blind: float) -> BettingDecision | None:
    """The decision that is due, from nothing but the actor's own cards and what the whole table sees."""
    if (seat := state.actor_index) is None:
        return None
    street = STREETS[state.street_index or 0]
    rivals = [other for other in state.player_indices if state.statuses[other] and other != seat]
    pot, stack, bet = float(state.total_pot_amount), float(state.stacks[seat]), float(state.bets[seat])
    price = float(state.checking_or_calling_amount or 0)
    at_stake = min(stack, max(float(state.stacks[other] + state.bets[other]) for other in rivals) - bet)
    chips = {"pot": pot, "to_call": price, "own_bet": bet, "stack": stack, "effective_stack": at_stake}
    hole = tuple(map(repr, state.hole_cards[seat]))
    board = tuple(map(repr, state.get_board_cards(0)))
    known = [card for card in hole + board if "?" not in card]
    if len(set(known)) < len(known):
        raise BadHandError(f"a card is dealt twice among {' '.join(known)}.")
    seen: dict[str, Any] = {
        "street": street,
        "position": _name_position(seat, state.player_count),
        "rivals": len(rivals),
        "rivals_behind": sum(other > seat for other in rivals),
        "yet_to_act": len(state.actor_indices) - 1,
        **{name: amount / big_blind for name, amount in chips.items() if math.isfinite(amount)},
        "pot_odds": price / (pot + price),
        "stack_to_pot": at_stake / pot if math.isfinite(at_stake) else None,
        **_describe_betting(seat, street, earlier),
        **cards.describe(hole, board),
    }
    if "equity" in seen:
        seen["edge"] = seen["equity"] ** len(rivals) - seen["pot_odds"]
        seen["edge_against_strong"] = seen["equity_against_strong"] - seen["pot_odds"]
    legal = [FOLD, CALL] + [RAISE] * state.can_complete_bet_or_raise_to()
    return BettingDecision(seat, seen, legal, float(max(state.bets)), pot + price)


def _name_position(seat: int, players: int) -> str:
    blinds = ("big blind", "button") if players == 2 else ("small blind", "big blind")
    late = _LATE_POSITIONS[players - 1 - seat :]
    return blinds[seat] if seat < len(blinds) else late[0] if late else "early"


def _describe_betting(seat: int, street: str, earlier: list[BettingDecision]) -> dict[str, Any]:
    raises = [decision for decision in earlier if decision.move == RAISE]
    now = [decision.move for decision in earlier if decision.seen["street"] == street]
    since_raise = now[::-1][: now[::-1].index(RAISE)] if RAISE in now else now
    last = raises[-1] if raises else None
    return {
        "raises": now.count(RAISE),
        "callers": since_raise.count(CALL),
        "preflop_raises": sum(decision.seen["street"] == STREETS[0] for decision in raises),
        "own_raises": sum(decision.seat == seat for decision in raises),
        "rival_raises": sum(decision.seat != seat for decision in raises),
        "last_raise_size": last.size if last else 0.0,
        "last_raiser": _name_relative(last.seat, seat) if last else "nobody",
        "last_raiser_position": last.seen["position"] if last else "nobody",
        "streets_since_raise": STREETS.index(street)
        - STREETS.index(last.seen["street"] if last else STREETS[0]),
    }


def _name_relative(other: int, seat: int) -> str:
    return "self" if other == seat else "behind" if other > seat else "ahead"

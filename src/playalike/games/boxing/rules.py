"""Two boxers who stand their ground. Times are in steps."""

from typing import Any, TypeAlias

import numpy as np

from playalike.core.arrays import Records
from playalike.core.game import NO_CAUSE, NO_SEAT, WIN
from playalike.core.jit import compiled, constants, tiered
from playalike.games.real_time import CLOSING, LONG_AGO, OPENING, PLAYING, match_layout
from playalike.sim.ledger import announce

SEATS, STEPS_A_SECOND = 2, 20
MOST_ROUNDS, ROUNDS_TO_WIN = 3, 2
OPENING_STEPS, ROUND_STEPS, CLOSING_STEPS = 30, 40 * STEPS_A_SECOND, 50
FULL = 100.0

# A punch lies next to those that a finger would hit by mistake.
MOVES = (
    *("none", "block", "left_dodge", "right_dodge"),
    *("left_body_blow", "left_uppercut", "left_hook", "left_jab"),
    *("right_jab", "right_hook", "right_uppercut", "right_body_blow"),
)
NONE, BLOCK, LEFT_DODGE, RIGHT_DODGE, FIRST_PUNCH = constants(5)
NO_STYLE, JAB, HOOK, UPPERCUT, BODY_BLOW = constants(5)
LEFT, RIGHT = constants(2)

MOVE = np.dtype(
    [(name, "i8") for name in ("style", "side", "wind_up", "recovery", "damage", "effort", "stun")]
)
TABLE = np.array(
    [
        (NO_STYLE, LEFT, 0, 0, 0, 0, 0),
        (NO_STYLE, LEFT, 0, 0, 0, 0, 0),
        (NO_STYLE, LEFT, 0, 2, 0, 4, 0),
        (NO_STYLE, RIGHT, 0, 2, 0, 4, 0),
        (BODY_BLOW, LEFT, 8, 5, 5, 9, 5),
        (UPPERCUT, LEFT, 10, 8, 11, 16, 9),
        (HOOK, LEFT, 8, 5, 8, 10, 6),
        (JAB, LEFT, 3, 5, 2, 7, 3),
        (JAB, RIGHT, 4, 5, 3, 8, 4),
        (HOOK, RIGHT, 9, 6, 10, 12, 7),
        (UPPERCUT, RIGHT, 12, 8, 14, 19, 10),
        (BODY_BLOW, RIGHT, 9, 6, 6, 11, 6),
    ],
    MOVE,
)
DODGE_STEPS, QUEUE_STEPS = 9, 5
BLOCKED_DELAY, MISSED_DELAY = 2, 7
GUARDED_SHARE, BROKEN_GUARD_SHARE, COUNTER_SHARE = 0.15, 0.7, 1.5
WINDING = 8.0
"""The stamina that a body blow takes from its target."""
REST, GUARDED_REST = 1.1, 0.4
TIRED_BELOW, TIRED_DELAY, TIRED_SHARE = 20.0, 4, 0.4

STANCES = ("ready", "blocking", "winding_up", "dodging", "recovering", "stunned", "down")
READY, BLOCKING, WINDING_UP, DODGING, RECOVERING, STUNNED, DOWN = constants(7)
EVENT_KINDS = (
    *("bell", "punch", "dodge", "hit", "counter", "guard_break", "blocked", "dodged", "interrupted"),
    *("knockout", "round_won", WIN),
)
BELL, PUNCH, DODGE, HIT, COUNTER, GUARD_BREAK, BLOCKED, DODGED, INTERRUPTED = constants(9)
KNOCKOUT, ROUND_WON, MATCH_WON = constants(12)[9:]

BLOW = np.dtype([("move", "i8"), ("result", "i8"), ("age", "i8"), ("damage", "f8"), ("event", "i8")])
"""The latest punch that was aimed at a boxer. `result` is the kind of event that it made."""
BOXER = np.dtype(
    [
        ("health", "f8"),
        ("health_lately", "f8"),
        ("stamina", "f8"),
        ("rounds_won", "i8"),
        ("stance", "i8"),
        ("stance_age", "i8"),
        ("stance_steps", "i8"),
        ("move", "i8"),
        ("move_event", "i8"),
        ("power", "f8"),
        ("previous", "i8"),
        ("queued", "i8"),
        ("queued_age", "i8"),
        ("blow", BLOW),
    ]
)
MATCH = match_layout(
    SEATS, ("boxers", BOXER, SEATS), ("round", "i8"), ("phase", "i8"), ("clock", "i8"), ("round_winner", "i8")
)
# Compiled code reads a record's fields as attributes, which type checkers cannot follow.
Boxer: TypeAlias = Any
Match: TypeAlias = Any


@tiered
def begin_all(matches: Records) -> None:
    for index in range(len(matches)):
        begin_round(matches[index])


@tiered
def step_all(matches: Records, inputs: Any) -> None:
    for index in range(len(matches)):
        if not matches[index].over:
            step(matches[index], (int(inputs[index, 0].move), int(inputs[index, 1].move)))


@compiled
def begin_round(match: Match) -> None:
    match.round += 1
    match.phase, match.clock, match.round_winner = OPENING, 0, NO_SEAT
    for seat in range(SEATS):
        boxer = match.boxers[seat]
        boxer.health = boxer.health_lately = boxer.stamina = FULL
        boxer.move = boxer.previous = boxer.queued = NONE
        boxer.blow.age = LONG_AGO
        take_stance(boxer, READY, 0)


@compiled
def step(match: Match, moves: tuple[int, int]) -> None:
    match.clock += 1
    for seat in range(SEATS):
        pass_time(match.boxers[seat])
    if match.phase == PLAYING:
        fight(match, moves)
    elif match.phase == OPENING and match.clock == OPENING_STEPS:
        match.phase, match.clock = PLAYING, 0
        announce(match.ledger, BELL, NO_SEAT, NO_CAUSE)
    elif match.phase == CLOSING and match.clock == CLOSING_STEPS:
        if is_decided(match):
            match.over = True
        else:
            begin_round(match)


@compiled
def pass_time(boxer: Boxer) -> None:
    boxer.stance_age += 1
    boxer.queued_age += 1
    boxer.blow.age += 1
    boxer.health_lately = max(boxer.health, boxer.health_lately - (boxer.blow.age > 8))
    if boxer.queued_age > QUEUE_STEPS:
        boxer.queued = NONE
    if boxer.stance in (READY, BLOCKING):
        boxer.stamina = min(boxer.stamina + (REST if boxer.stance == READY else GUARDED_REST), FULL)
    elif boxer.stance_age >= boxer.stance_steps:
        if boxer.stance == DODGING:
            take_stance(boxer, RECOVERING, TABLE[boxer.move].recovery)
        elif boxer.stance in (RECOVERING, STUNNED):
            finish_move(boxer)
            take_stance(boxer, READY, 0)


@compiled
def fight(match: Match, moves: tuple[int, int]) -> None:
    first, second = match.boxers[0], match.boxers[1]
    for seat in range(SEATS):
        obey(match, seat, moves[seat])
    # Punches that arrive in the same step both land, whichever seat is settled first.
    arriving = (is_arriving(first), is_arriving(second))
    for seat in range(SEATS):
        if arriving[seat]:
            take_stance(match.boxers[seat], RECOVERING, TABLE[match.boxers[seat].move].recovery)
    for seat in range(SEATS):
        if arriving[seat]:
            land_punch(match, seat, arriving[1 - seat])
    if min(first.health, second.health) == 0 or match.clock == ROUND_STEPS:
        end_round(match)


@compiled
def obey(match: Match, seat: int, move: int) -> None:
    """A punch or a dodge that comes a little too early waits its turn. A block lasts while it is held."""
    boxer = match.boxers[seat]
    if move > BLOCK:
        boxer.queued, boxer.queued_age = move, 0
    if boxer.stance not in (READY, BLOCKING):
        return
    if boxer.queued != NONE:
        begin_move(match, seat)
    elif move == BLOCK and boxer.stance == READY:
        take_stance(boxer, BLOCKING, 0)
    elif move != BLOCK and boxer.stance == BLOCKING:
        boxer.previous = BLOCK
        take_stance(boxer, READY, 0)


@compiled
def begin_move(match: Match, seat: int) -> None:
    boxer = match.boxers[seat]
    if boxer.stance == BLOCKING:
        boxer.previous = BLOCK
    boxer.move, boxer.queued = boxer.queued, NONE
    move, tired = TABLE[boxer.move], boxer.stamina < TIRED_BELOW
    boxer.stamina = max(boxer.stamina - move.effort, 0.0)
    boxer.power = TIRED_SHARE if tired else 1.0
    if move.style == NO_STYLE:
        take_stance(boxer, DODGING, DODGE_STEPS - TIRED_DELAY * tired)
    else:
        take_stance(boxer, WINDING_UP, move.wind_up + TIRED_DELAY * tired)
    boxer.move_event = announce(match.ledger, DODGE if move.style == NO_STYLE else PUNCH, seat, NO_CAUSE)


@compiled
def land_punch(match: Match, seat: int, is_trade: bool) -> None:
    attacker, defender = match.boxers[seat], match.boxers[1 - seat]
    punch = TABLE[attacker.move]
    result = HIT if is_trade else result_of(attacker.move, defender)
    share = 1.0
    if result == DODGED:
        share = 0.0
        attacker.stance_steps += MISSED_DELAY
        # A dodge that works is over at once, which leaves time to answer.
        take_stance(defender, RECOVERING, TABLE[defender.move].recovery)
    elif result == BLOCKED:
        share = GUARDED_SHARE
        attacker.stance_steps += BLOCKED_DELAY
    elif result != HIT:
        share = COUNTER_SHARE if result == COUNTER else BROKEN_GUARD_SHARE
    damage = min(punch.damage * attacker.power * share, defender.health)
    defender.health -= damage
    match.scores[seat] += damage
    match.scores[1 - seat] -= damage
    blow, defended = defender.blow, result in (BLOCKED, DODGED)
    blow.move, blow.result, blow.age, blow.damage = attacker.move, result, 0, damage
    blow.event = announce(match.ledger, result, 1 - seat if defended else seat, attacker.move_event)
    if not defended:
        if punch.style == BODY_BLOW:
            defender.stamina = max(defender.stamina - WINDING, 0.0)
        if attacker.power == 1:
            stagger(match, 1 - seat)


@compiled
def result_of(move: int, defender: Boxer) -> int:
    punch = TABLE[move]
    if defender.stance == DODGING:
        # A straight punch is slipped either way. A swing has to be dodged on its own side.
        slipped = punch.style in (JAB, UPPERCUT) or TABLE[defender.move].side == punch.side
        return DODGED if slipped else COUNTER
    # A guard covers the head only, and an uppercut comes up through it.
    if defender.stance == BLOCKING and punch.style != BODY_BLOW:
        return GUARD_BREAK if punch.style == UPPERCUT else BLOCKED
    return COUNTER if defender.stance == RECOVERING else HIT


@compiled
def stagger(match: Match, seat: int) -> None:
    """A hit stops what its target was doing, but a jab is too light to stop a punch that is half thrown."""
    boxer = match.boxers[seat]
    punch = TABLE[boxer.blow.move]
    if boxer.stance == WINDING_UP:
        if punch.style == JAB and 2 * boxer.stance_age >= boxer.stance_steps:
            return
        announce(match.ledger, INTERRUPTED, seat, boxer.blow.event)
    busy_for = boxer.stance_steps - boxer.stance_age if boxer.stance == RECOVERING else 0
    take_stance(boxer, STUNNED, max(punch.stun, busy_for))


@compiled
def end_round(match: Match) -> None:
    """The healthier boxer takes the round. Whoever has more rounds at the end takes the match."""
    match.phase, match.clock = CLOSING, 0
    first, second, cause = match.boxers[0], match.boxers[1], NO_CAUSE
    for seat in range(SEATS):
        boxer = match.boxers[seat]
        if boxer.health == 0:
            take_stance(boxer, DOWN, 0)
            cause = announce(match.ledger, KNOCKOUT, 1 - seat, boxer.blow.event)
        elif boxer.stance in (WINDING_UP, BLOCKING):
            take_stance(boxer, STUNNED, 0)
    if cause == NO_CAUSE:
        cause = announce(match.ledger, BELL, NO_SEAT, NO_CAUSE)
    if first.health != second.health:
        match.round_winner = int(second.health > first.health)
        match.boxers[match.round_winner].rounds_won += 1
        cause = announce(match.ledger, ROUND_WON, match.round_winner, cause)
    if is_decided(match) and first.rounds_won != second.rounds_won:
        announce(match.ledger, MATCH_WON, int(second.rounds_won > first.rounds_won), cause)


@compiled
def is_decided(match: Match) -> bool:
    most_won = max(match.boxers[0].rounds_won, match.boxers[1].rounds_won)
    return bool(most_won == ROUNDS_TO_WIN or match.round == MOST_ROUNDS)


@compiled
def is_arriving(boxer: Boxer) -> bool:
    return bool(boxer.stance == WINDING_UP and boxer.stance_age == boxer.stance_steps)


@compiled
def finish_move(boxer: Boxer) -> None:
    if boxer.move != NONE:
        boxer.previous, boxer.move = boxer.move, NONE


@compiled
def take_stance(boxer: Boxer, stance: int, steps: int) -> None:
    boxer.stance, boxer.stance_age, boxer.stance_steps = stance, 0, steps

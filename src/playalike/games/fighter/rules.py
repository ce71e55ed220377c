"""Two fighters on a stage. Times are in steps. Places are in metres from the middle of the floor."""

from typing import Any, TypeAlias

import numpy as np

from playalike.core.arrays import Records
from playalike.core.game import NO_CAUSE, NO_SEAT, WIN
from playalike.core.jit import compiled, constants, tiered
from playalike.games.fighter import keys, moves
from playalike.games.fighter.moves import CROUCHES, FIREBALL, NO_BUTTON, SPECIAL_OF, STAND, TABLE
from playalike.games.real_time import CLOSING, LONG_AGO, OPENING, PLAYING, match_layout
from playalike.sim.ledger import announce

SEATS, STEPS_A_SECOND = 2, 30
MOST_ROUNDS, ROUNDS_TO_WIN = 3, 2
OPENING_STEPS, ROUND_STEPS, CLOSING_STEPS = 40, 45 * STEPS_A_SECOND, 70
FULL, CHIP_SHARE, COUNTER_SHARE, GUARD_STUN_SHARE = 100.0, 0.2, 1.25, 0.6

HALF_WIDTH, START, CLOSEST, CLEARS = 3.0, 1.3, 0.72, 0.9
"""Fighters come no closer than `CLOSEST`, unless one is `CLEARS` above the other."""
WALK, RETREAT, LEAP, LEAP_ACROSS, GRAVITY = 0.062, 0.046, 0.26, 0.09, 0.022
BROAD, OVERREACH, TALL, CROUCHED, TUCKED = 0.25, 0.22, 1.7, 1.15, 0.35
PUSH, SLIDE, FLOORED_STEPS, LANDING_STEPS, IMPACT_STEPS = 0.1, 0.78, 24, 2, 3
UNTOUCHABLE_STEPS, BALL_RADIUS, THREAT_RANGE = 5, 0.2, 1.8

STANCES = ("free", "starting", "striking", "recovering", "guarding", "stunned", "floored")
FREE, STARTING, STRIKING, RECOVERING, GUARDING, STUNNED, FLOORED = constants(7)
EVENT_KINDS = (
    *("bell", "attack", "special", "hit", "counter", "blocked", "knockdown", "clash"),
    *("knockout", "round_won", WIN),
)
BELL, ATTACK, SPECIAL, HIT, COUNTER, BLOCKED, KNOCKDOWN, CLASH, KNOCKOUT, ROUND_WON, MATCH_WON = constants(11)
NOTHING = constants(1)[0] - 1

BLOW = np.dtype([*((name, "i8") for name in ("action", "result", "age", "event", "combo")), ("y", "f8")])
"""The latest attack to reach a fighter."""
BALL = np.dtype([("x", "f8"), ("speed", "f8"), ("action", "i8"), ("event", "i8")])
FIGHTER = np.dtype(
    [
        *((name, "f8") for name in ("x", "y", "speed", "rise", "health", "health_lately")),
        *((name, "i8") for name in ("facing", "rounds_won", "stance", "age", "busy_for")),
        *((name, "i8") for name in ("action", "begun", "connected", "event")),
        ("keys", keys.KEYS),
        ("blow", BLOW),
        ("ball", BALL),
    ]
)
"""`age` counts from the start of the action or of the stun. `begun` is the action that this step began."""
MATCH = match_layout(
    SEATS,
    ("fighters", FIGHTER, SEATS),
    *((name, "i8") for name in ("round", "phase", "clock", "round_winner", "frozen")),
)
Fighter: TypeAlias = Any
Match: TypeAlias = Any


@tiered
def begin_all(matches: Records) -> None:
    for index in range(len(matches)):
        begin_round(matches[index])


@tiered
def step_all(matches: Records, inputs: Any) -> None:
    for index in range(len(matches)):
        if not matches[index].over:
            step(matches[index], inputs[index])


@compiled
def begin_round(match: Match) -> None:
    match.round += 1
    match.phase, match.clock, match.round_winner = OPENING, 0, NO_SEAT
    for seat in range(SEATS):
        fighter = match.fighters[seat]
        fighter.facing = 1 - 2 * seat
        fighter.x, fighter.y, fighter.speed, fighter.rise = -START * fighter.facing, 0, 0, 0
        fighter.health = fighter.health_lately = FULL
        fighter.stance, fighter.action, fighter.busy_for, fighter.blow.age = FREE, STAND, 0, LONG_AGO


@compiled
def step(match: Match, inputs: Any) -> None:
    match.clock += 1
    for seat in range(SEATS):
        match.fighters[seat].begun = NOTHING
        match.fighters[seat].blow.age += 1
        keys.read(match.fighters[seat].keys, inputs[seat])
    # A blow stops both fighters for a moment, in which the keys are still read.
    if match.frozen:
        match.frozen -= 1
    else:
        fight(match)
    if match.phase == PLAYING:
        if min(match.fighters[0].health, match.fighters[1].health) == 0 or match.clock == ROUND_STEPS:
            end_round(match)
    elif match.phase == OPENING and match.clock == OPENING_STEPS:
        match.phase, match.clock = PLAYING, 0
        announce(match.ledger, BELL, NO_SEAT, NO_CAUSE)
    elif match.phase == CLOSING and match.clock == CLOSING_STEPS:
        if is_decided(match):
            match.over = True
        else:
            begin_round(match)


@compiled
def fight(match: Match) -> None:
    first, second = match.fighters[0], match.fighters[1]
    pass_time(first)
    pass_time(second)
    # Both seats are looked at before either is changed, so that neither goes first.
    threatened = (is_threatened(first, second), is_threatened(second, first))
    for seat in range(SEATS):
        obey(match, seat, threatened[seat])
        move(match.fighters[seat])
    keep_apart(first, second)
    if match.phase != PLAYING:
        return
    fly(match)
    blows = (arriving(first, second), arriving(second, first))
    results = (result_of(blows[0], second), result_of(blows[1], first))
    for seat in range(SEATS):
        if blows[seat] != NOTHING:
            land(match, seat, blows[seat], results[seat], blows[1 - seat] != NOTHING)


@compiled
def pass_time(fighter: Fighter) -> None:
    fighter.age += 1
    fighter.busy_for = max(fighter.busy_for - 1, 0)
    fighter.health_lately = max(fighter.health, fighter.health_lately - 0.8 * (fighter.blow.age > 15))
    keys.forget_old_press(fighter.keys)
    attack = TABLE[fighter.action]
    if fighter.stance == STARTING and fighter.age == attack.start_up:
        fighter.stance, fighter.rise = STRIKING, fighter.rise + attack.leap
        if SPECIAL_OF[fighter.action] == FIREBALL:
            ball = fighter.ball
            ball.x, ball.speed = fighter.x + attack.reach * fighter.facing, attack.speed * fighter.facing
            ball.action, ball.event = fighter.action, fighter.event
    if fighter.stance == STRIKING and fighter.age == attack.start_up + attack.active:
        fighter.stance = RECOVERING
    if fighter.stance != FREE and not fighter.busy_for and not fighter.y and fighter.health:
        fighter.stance = FREE


@compiled
def is_threatened(fighter: Fighter, other: Fighter) -> bool:
    attacking = other.stance in (STARTING, STRIKING) and abs(other.x - fighter.x) < THREAT_RANGE
    return bool(attacking or (other.ball.speed and abs(other.ball.x - fighter.x) < THREAT_RANGE))


@compiled
def obey(match: Match, seat: int, threatened: bool) -> None:
    fighter = match.fighters[seat]
    held = fighter.keys
    if match.phase != PLAYING:
        held.across, held.up, held.pressed = 0, 0, NO_BUTTON
    if fighter.stance == GUARDING and held.across < 0:
        begin(fighter, moves.BLOCK_LOW if held.up < 0 else moves.BLOCK_HIGH)
    special = held.special if not fighter.y and not (held.special == FIREBALL and fighter.ball.speed) else 0
    # A plain attack that has connected can be cut short by a special one.
    cancels = (
        fighter.connected and fighter.stance in (STRIKING, RECOVERING) and fighter.action < moves.JUMPING
    )
    if held.pressed and (fighter.stance == FREE or (special and cancels and fighter.busy_for > 3)):
        fighter.action = fighter.begun = attack_of(fighter, special)
        attack = TABLE[fighter.action]
        fighter.stance, fighter.age, fighter.connected, held.pressed = STARTING, 0, False, NO_BUTTON
        fighter.busy_for = attack.start_up + attack.active + attack.recovery
        fighter.speed *= fighter.y > 0
        fighter.event = announce(match.ledger, SPECIAL if special else ATTACK, seat, NO_CAUSE)
    elif fighter.stance == FREE and not fighter.y:
        roam(fighter, threatened)


@compiled
def attack_of(fighter: Fighter, special: int) -> int:
    button = fighter.keys.pressed
    if special:
        is_light = button in (moves.LIGHT_PUNCH, moves.LIGHT_KICK)
        return int(moves.FIRST_SPECIAL + 2 * (special - 1) + (not is_light))
    posture = moves.JUMPING if fighter.y else moves.CROUCHING if fighter.keys.up < 0 else moves.STANDING
    return int(posture + button - 1)


@compiled
def roam(fighter: Fighter, threatened: bool) -> None:
    """Holding back is a retreat, until something comes that it would block."""
    across, up = fighter.keys.across, fighter.keys.up
    guards, fighter.speed = across < 0 and threatened, 0
    if up > 0:
        fighter.action = fighter.begun = moves.JUMP_UP + across
        fighter.age, fighter.rise, fighter.speed = 0, LEAP, LEAP_ACROSS * across * fighter.facing
    elif up < 0:
        begin(fighter, moves.BLOCK_LOW if guards else moves.CROUCH)
    elif guards or not across:
        begin(fighter, moves.BLOCK_HIGH if guards else STAND)
    else:
        begin(fighter, moves.WALK_FORWARD if across > 0 else moves.WALK_BACK)
        fighter.speed = (WALK if across > 0 else -RETREAT) * fighter.facing


@compiled
def begin(fighter: Fighter, action: int) -> None:
    if fighter.action != action:
        fighter.action, fighter.begun, fighter.age = action, action, 0


@compiled
def move(fighter: Fighter) -> None:
    if fighter.stance == STRIKING and SPECIAL_OF[fighter.action]:
        fighter.speed = TABLE[fighter.action].speed * fighter.facing
    elif not fighter.y and fighter.stance != FREE:
        fighter.speed *= SLIDE
    fighter.x += fighter.speed
    if fighter.y or fighter.rise:
        fighter.rise -= GRAVITY
        fighter.y = max(fighter.y + fighter.rise, 0.0)
        if not fighter.y:
            fighter.rise = 0
            if fighter.stance == FLOORED:
                fighter.busy_for = FLOORED_STEPS
            elif not SPECIAL_OF[fighter.action]:
                fighter.stance, fighter.busy_for, fighter.speed = RECOVERING, LANDING_STEPS, 0


@compiled
def keep_apart(first: Fighter, second: Fighter) -> None:
    """Fighters push each other, and turn to face each other once they are free on the ground."""
    apart = second.x - first.x
    way = np.sign(apart) if apart else np.sign(first.facing - second.facing + first.y - second.y)
    half = abs(apart) / 2
    if abs(first.y - second.y) < CLEARS and half <= CLOSEST / 2:
        room = HALF_WIDTH - CLOSEST / 2
        middle = min(max((first.x + second.x) / 2, -room), room)
        first.x, second.x = middle - way * CLOSEST / 2, middle + way * CLOSEST / 2
    for fighter, towards in ((first, way), (second, -way)):
        fighter.x = min(max(fighter.x, -HALF_WIDTH), HALF_WIDTH)
        if fighter.stance == FREE and not fighter.y and towards:
            fighter.facing = towards


@compiled
def fly(match: Match) -> None:
    first, second = match.fighters[0].ball, match.fighters[1].ball
    for ball in (first, second):
        ball.x += ball.speed
        ball.speed *= abs(ball.x) < HALF_WIDTH + 3 * BALL_RADIUS
    if first.speed and second.speed and abs(first.x - second.x) < 2 * BALL_RADIUS:
        first.speed = second.speed = 0
        announce(match.ledger, CLASH, NO_SEAT, max(first.event, second.event))


@compiled
def arriving(attacker: Fighter, defender: Fighter) -> int:
    """The attack, if any, that reaches the defender in this step."""
    special = SPECIAL_OF[defender.action] * (defender.stance in (STARTING, STRIKING))
    if defender.stance == FLOORED or (special == moves.UPPERCUT and defender.age < UNTOUCHABLE_STEPS):
        return NOTHING
    ball, clears_balls = attacker.ball, special == moves.SPIN_KICK and defender.stance == STRIKING
    near = ball.speed and abs(ball.x - defender.x) < BALL_RADIUS + BROAD
    if near and not clears_balls and is_level(ball.action, 0.0, defender):
        return int(ball.action)
    if (
        attacker.stance != STRIKING
        or attacker.connected
        or not is_level(attacker.action, attacker.y, defender)
    ):
        return NOTHING
    # A limb that is stretched out can be hit too.
    reach = TABLE[attacker.action].reach + BROAD + OVERREACH * (defender.stance in (STRIKING, RECOVERING))
    return int(attacker.action) if -BROAD < (defender.x - attacker.x) * attacker.facing < reach else NOTHING


@compiled
def is_level(action: int, y: float, defender: Fighter) -> bool:
    bottom = defender.y + TUCKED * (defender.y > 0)
    top = defender.y + (CROUCHED if CROUCHES[defender.action] else TALL)
    return bool(y + TABLE[action].bottom < top and y + TABLE[action].top > bottom)


@compiled
def result_of(action: int, defender: Fighter) -> int:
    held = defender.keys
    wrong_guard = moves.HIGH if held.up < 0 else moves.LOW
    if defender.stance in (FREE, GUARDING) and not defender.y and held.across < 0:
        return HIT if TABLE[action].guard == wrong_guard else BLOCKED
    return COUNTER if defender.stance == STARTING else HIT


@compiled
def land(match: Match, seat: int, action: int, result: int, is_trade: bool) -> None:
    attacker, defender, attack = match.fighters[seat], match.fighters[1 - seat], TABLE[action]
    is_ball, blocked, blow = SPECIAL_OF[action] == FIREBALL, result == BLOCKED, defender.blow
    share = CHIP_SHARE * (SPECIAL_OF[action] > 0) if blocked else COUNTER_SHARE if result == COUNTER else 1.0
    damage = min(attack.damage * share, defender.health)
    defender.health -= damage
    match.scores[seat] += damage
    match.scores[1 - seat] -= damage
    cause = attacker.ball.event if is_ball else attacker.event
    blow.event = announce(match.ledger, result, 1 - seat if blocked else seat, cause)
    blow.combo = 0 if blocked else 1 + blow.combo * (defender.stance == STUNNED)
    blow.action, blow.result, blow.age = action, result, 0
    blow.y = min(attacker.y * (not is_ball) + (attack.bottom + attack.top) / 2, defender.y + 1.5)
    match.frozen, way = IMPACT_STEPS, np.sign(attacker.ball.speed) if is_ball else attacker.facing
    if is_ball:
        attacker.ball.speed = 0
    else:
        attacker.connected = True
        # Against a wall it is the attacker who gives way, so nobody is pinned for ever.
        if defender.x * way > HALF_WIDTH - BROAD and not attacker.y and not is_trade:
            attacker.speed = -PUSH * way
    defender.speed = PUSH * way
    if blocked:
        begin(defender, moves.BLOCK_LOW if defender.keys.up < 0 else moves.BLOCK_HIGH)
        defender.stance, defender.busy_for = GUARDING, int(attack.stun * GUARD_STUN_SHARE)
    elif attack.floors or defender.y or not defender.health:
        defender.stance, defender.action, defender.age, defender.busy_for = FLOORED, STAND, 0, FLOORED_STEPS
        defender.speed, defender.rise = 0.6 * PUSH * way, LEAP / 2
        announce(match.ledger, KNOCKDOWN, seat, blow.event)
    else:
        defender.action = moves.CROUCH if CROUCHES[defender.action] else STAND
        defender.stance, defender.age, defender.busy_for = STUNNED, 0, attack.stun


@compiled
def end_round(match: Match) -> None:
    """The healthier fighter takes the round. Whoever has more rounds at the end takes the match."""
    match.phase, match.clock = CLOSING, 0
    first, second, cause = match.fighters[0], match.fighters[1], NO_CAUSE
    for seat in range(SEATS):
        fighter = match.fighters[seat]
        if fighter.health == 0:
            fighter.stance, fighter.action, fighter.age, fighter.rise = FLOORED, STAND, 0, LEAP / 2
            cause = announce(match.ledger, KNOCKOUT, 1 - seat, fighter.blow.event)
        elif fighter.stance == STARTING:
            fighter.stance = RECOVERING
        fighter.ball.speed = 0
    if cause == NO_CAUSE:
        cause = announce(match.ledger, BELL, NO_SEAT, NO_CAUSE)
    if first.health != second.health:
        match.round_winner = int(second.health > first.health)
        match.fighters[match.round_winner].rounds_won += 1
        cause = announce(match.ledger, ROUND_WON, match.round_winner, cause)
    if is_decided(match) and first.rounds_won != second.rounds_won:
        announce(match.ledger, MATCH_WON, int(second.rounds_won > first.rounds_won), cause)


@compiled
def is_decided(match: Match) -> bool:
    most_won = max(match.fighters[0].rounds_won, match.fighters[1].rounds_won)
    return bool(most_won == ROUNDS_TO_WIN or match.round == MOST_ROUNDS)

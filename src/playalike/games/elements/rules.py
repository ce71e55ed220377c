"""Four wizards on platforms. Times are in steps. Places are in metres from the middle of the floor.

Every dead heat goes by the round's starting places, which are shuffled, and never by the seats.
"""

from typing import Any, TypeAlias

import numpy as np

from playalike.core.arrays import Records
from playalike.core.game import NO_CAUSE, NO_SEAT, WIN
from playalike.core.jit import compiled, constants, tiered
from playalike.games.elements import table
from playalike.games.elements.table import DEATH, ELEMENTS, FIRE, LIGHTNING, PAIN, RESTORATION, WATER
from playalike.games.real_time import CLOSING, LONG_AGO, OPENING, PLAYING, match_layout
from playalike.sim.dice import roll
from playalike.sim.ledger import announce

SEATS, STEPS_A_SECOND, ROUNDS = 4, 20, 20
OPENING_STEPS, STORM_FROM, CLOSING_STEPS = 24, 25 * STEPS_A_SECOND, 30
FULL, HIT_COST, CRITICAL_COST, HEALING = 100, 10, 20, 10
BURN_STEPS, BURN_EVERY, SUFFER_STEPS, SUFFER_EVERY, STUN_STEPS = 48, 8, 96, 16, 8

MOVES = ("left", "none", "right")
ACTIONS = ("none", "jump", "attack", *ELEMENTS)
NONE, JUMP, ATTACK, FIRST_SWITCH = constants(4)
SWITCH_STEPS, QUEUE_STEPS = 4, 4

HALF_WIDTH, TALL, BROAD, STAFF = 12.0, 1.7, 0.4, 1.0
"""`STAFF` is the height at which projectiles leave."""
RUN, LEAP, GRAVITY = 0.28, 0.64, 0.06
PLATFORMS = np.array(
    [(-10.2, -6, 2.6), (-2.4, 2.4, 2.6), (6, 10.2, 2.6), (-6.8, -1.6, 5.2), (1.6, 6.8, 5.2)],
    [("left", "f8"), ("right", "f8"), ("top", "f8")],
)
STARTS = np.array([(-10.0, 0), (10, 0), (-5.5, 5.2), (5.5, 5.2)])
SHOT_RADIUS, SHOT_STEPS, SHOTS_EACH = 0.3, 36, 3

EVENT_KINDS = (
    *("round", "attack", "switch", "hit", "critical", "immune", "healed", "burning", "suffering", "stunned"),
    *("destroyed", "absorbed", "reflected", "storm", "knockout", "round_won", WIN),
)
ROUND, ATTACKED, SWITCHED, HIT, CRITICAL, IMMUNE, HEALED, BURNING, SUFFERING, STUNNED = constants(10)
DESTROYED, ABSORBED, REFLECTED, STORM, KNOCKOUT, ROUND_WON, MATCH_WON = constants(17)[10:]

CAUSE = np.dtype([("event", "i8"), ("seat", "i8")])
NEWS = np.dtype([(name, "i8") for name in ("kind", "change", "age", "event")])
"""The latest thing to befall a wizard, and the change of health that it made."""
WIZARD = np.dtype(
    [
        *((name, "f8") for name in ("x", "y", "rise")),
        *((name, "i8") for name in ("facing", "walking", "health", "element", "cooldown", "queued", "casts")),
        *((name, "i8") for name in ("burning", "suffering", "stunned", "since_cast", "since_out", "start")),
        *((name, "?") for name in ("grounded", "standing")),
        *((name, CAUSE) for name in ("burnt_by", "cursed_by", "harmed_by")),
        ("news", NEWS),
    ]
)
SHOT = np.dtype(
    [
        *((name, "f8") for name in ("x", "y", "speed", "gap")),
        *((name, "i8") for name in ("element", "owner", "steps_left", "event", "fate", "since_fate")),
        ("met", CAUSE),
    ]
)
MATCH = match_layout(
    SEATS,
    ("wizards", WIZARD, SEATS),
    ("shots", SHOT, SEATS * SHOTS_EACH),
    *((name, "i8") for name in ("round", "phase", "clock", "round_winner", "storm_event")),
)
Wizard: TypeAlias = Any
Shot: TypeAlias = Any
Match: TypeAlias = Any


@tiered
def begin_all(matches: Records) -> None:
    for index in range(len(matches)):
        for seat in range(SEATS):
            wizard = matches[index].wizards[seat]
            wizard.start, wizard.element = seat, int(roll(matches[index].dice) * len(ELEMENTS))
        begin_round(matches[index])


@tiered
def step_all(matches: Records, inputs: Any) -> None:
    for index in range(len(matches)):
        if not matches[index].over:
            step(matches[index], inputs[index])


@compiled
def begin_round(match: Match) -> None:
    """The starting places are shuffled. Stances are kept."""
    match.round += 1
    match.phase, match.clock, match.round_winner = OPENING, 0, NO_SEAT
    for start in range(SEATS):
        wizard = match.wizards[seat_from(match, start)]
        other = match.wizards[seat_from(match, int(roll(match.dice) * (start + 1)))]
        wizard.start, other.start = other.start, wizard.start
    for seat in range(SEATS):
        wizard = match.wizards[seat]
        wizard.x, wizard.y = STARTS[wizard.start, 0], STARTS[wizard.start, 1]
        wizard.health, wizard.facing = FULL, -1 if wizard.x > 0 else 1
        wizard.standing = wizard.grounded = True
        wizard.rise = wizard.cooldown = wizard.burning = wizard.suffering = wizard.stunned = wizard.queued = 0
        wizard.since_cast = wizard.news.age = LONG_AGO


@compiled
def seat_from(match: Match, start: int) -> int:
    """The seat of the wizard who began the round at this one of `STARTS`."""
    seat = 0
    while match.wizards[seat].start != start:
        seat += 1
    return seat


@compiled
def step(match: Match, inputs: Any) -> None:
    match.clock += 1
    for seat in range(SEATS):
        wizard = match.wizards[seat]
        pass_time(wizard)
        if wizard.standing and match.phase != CLOSING and not wizard.stunned:
            obey(match, seat, inputs[seat])
        wizard.stunned = max(wizard.stunned - 1, 0)
        move(wizard)
    fly(match)
    if match.phase == PLAYING:
        for index in range(len(match.shots)):
            land(match, match.shots[index])
        wear_down(match)
        count_out(match)
    elif match.phase == OPENING and match.clock == OPENING_STEPS:
        match.phase, match.clock = PLAYING, 0
        announce(match.ledger, ROUND, NO_SEAT, NO_CAUSE)
    elif match.phase == CLOSING and match.clock == CLOSING_STEPS:
        if match.round == ROUNDS:
            match.over = True
        else:
            begin_round(match)


@compiled
def pass_time(wizard: Wizard) -> None:
    wizard.walking = 0
    wizard.cooldown, wizard.queued = max(wizard.cooldown - 1, 0), max(wizard.queued - 1, 0)
    wizard.since_cast += 1
    wizard.since_out += 1
    wizard.news.age += 1


@compiled
def obey(match: Match, seat: int, inputs: Any) -> None:
    """Before a round, a wizard can only switch. An attack that comes a little too early waits its turn."""
    wizard, action = match.wizards[seat], int(inputs.action)
    if action >= FIRST_SWITCH and action - FIRST_SWITCH != wizard.element:
        wizard.element, wizard.cooldown = action - FIRST_SWITCH, max(wizard.cooldown, SWITCH_STEPS)
        wizard.burning *= wizard.element != WATER
        wizard.suffering *= wizard.element != LIGHTNING
        announce(match.ledger, SWITCHED, seat, NO_CAUSE)
    if match.phase == OPENING:
        return
    wizard.walking = int(inputs.move) - 1
    wizard.facing = wizard.walking or wizard.facing
    if action == JUMP and wizard.grounded:
        wizard.rise = LEAP
    elif action == ATTACK:
        wizard.queued = QUEUE_STEPS
    if wizard.queued and not wizard.cooldown:
        attack(match, seat)


@compiled
def attack(match: Match, seat: int) -> None:
    wizard = match.wizards[seat]
    # Shots are kept, and so meet and land, in the order of the starting places.
    shot = match.shots[wizard.start * SHOTS_EACH + wizard.casts % SHOTS_EACH]
    wizard.casts += 1
    wizard.queued, wizard.since_cast, wizard.cooldown = 0, 0, table.COOLDOWN[wizard.element]
    shot.x, shot.y, shot.speed = wizard.x, wizard.y + STAFF, wizard.facing * table.SPEED[wizard.element]
    shot.element, shot.owner, shot.steps_left, shot.fate = wizard.element, seat, SHOT_STEPS, table.PASSES
    shot.event = announce(match.ledger, ATTACKED, seat, NO_CAUSE)
    if wizard.element == RESTORATION:
        heal(match, seat, shot.event)


@compiled
def heal(match: Match, seat: int, cause: int) -> None:
    """Suffering turns healing into damage. Burning cancels it, as does the storm."""
    wizard = match.wizards[seat]
    if wizard.suffering:
        harm(wizard, HEALING, wizard.cursed_by.event, wizard.cursed_by.seat)
        tell(wizard, SUFFERING, -HEALING, cause)
    elif not wizard.burning and wizard.standing and match.clock < STORM_FROM:
        gain = min(HEALING, FULL - wizard.health)
        wizard.health += gain
        tell(wizard, HEALED, gain, announce(match.ledger, HEALED, seat, cause))


@compiled
def move(wizard: Wizard) -> None:
    """A platform can be jumped through from below."""
    wizard.x = min(max(wizard.x + RUN * wizard.walking, BROAD - HALF_WIDTH), HALF_WIDTH - BROAD)
    ground = 0.0
    for index in range(len(PLATFORMS)):
        platform = PLATFORMS[index]
        if platform.top <= wizard.y and platform.left - BROAD / 2 <= wizard.x <= platform.right + BROAD / 2:
            ground = max(ground, platform.top)
    wizard.rise -= GRAVITY
    wizard.y = max(wizard.y + wizard.rise, ground)
    wizard.grounded = wizard.y == ground
    wizard.rise *= not wizard.grounded


@compiled
def fly(match: Match) -> None:
    shots = match.shots
    for index in range(len(shots)):
        shot = shots[index]
        shot.since_fate += 1
        if shot.steps_left:
            shot.x += shot.speed
            shot.steps_left = (shot.steps_left - 1) * (abs(shot.x) < HALF_WIDTH and match.phase == PLAYING)
    # All fates are sealed before any is met, so that two shots can act on each other.
    for index in range(len(shots)):
        for other in range(len(shots) if shots[index].steps_left else 0):
            meet(shots[other], shots[index])
    for index in range(len(shots)):
        if shots[index].fate != table.PASSES and shots[index].since_fate == 0:
            meet_fate(match, shots[index])


@compiled
def meet(shot: Shot, victim: Shot) -> None:
    if not shot.steps_left or shot.owner == victim.owner or abs(shot.y - victim.y) > 2 * SHOT_RADIUS:
        return
    fate = table.MEETING[shot.element, victim.element]
    gap = abs(shot.x - victim.x)
    # Of two that meet it in one step, the nearer decides; or else absorbing goes before destroying.
    is_first = victim.since_fate > 0 or (gap, -fate) < (victim.gap, -victim.fate)
    if fate != table.PASSES and is_first and gap <= SHOT_RADIUS + abs(shot.speed - victim.speed) / 2:
        victim.gap = gap
        victim.fate, victim.since_fate, victim.met.event, victim.met.seat = fate, 0, shot.event, shot.owner


@compiled
def meet_fate(match: Match, shot: Shot) -> None:
    event = announce(match.ledger, DESTROYED + shot.fate - table.DESTROYS, shot.met.seat, shot.met.event)
    if shot.fate == table.REFLECTS:
        shot.owner, shot.speed, shot.event = shot.met.seat, -shot.speed, event
        return
    shot.steps_left = 0
    if shot.fate == table.ABSORBS:
        heal(match, shot.met.seat, event)


@compiled
def land(match: Match, shot: Shot) -> None:
    for seat in range(SEATS if shot.steps_left else 0):
        wizard = match.wizards[seat]
        level = abs(shot.y - wizard.y - TALL / 2) < TALL / 2 + SHOT_RADIUS / 2
        if seat != shot.owner and wizard.standing and level and abs(shot.x - wizard.x) < BROAD + SHOT_RADIUS:
            shot.steps_left = 0
            hit(match, shot, seat)


@compiled
def hit(match: Match, shot: Shot, seat: int) -> None:
    wizard, stance = match.wizards[seat], match.wizards[seat].element
    if shot.element == PAIN and stance == RESTORATION:
        tell(wizard, IMMUNE, 0, announce(match.ledger, IMMUNE, seat, shot.event))
        return
    kind, cost = (CRITICAL, CRITICAL_COST) if table.CRITICAL[shot.element, stance] else (HIT, HIT_COST)
    event = announce(match.ledger, kind, shot.owner, shot.event)
    harm(wizard, cost, event, shot.owner)
    tell(wizard, kind, -cost, event)
    if (shot.element == FIRE and stance != WATER) or (shot.element == PAIN and stance == FIRE):
        wizard.burning, wizard.burnt_by.seat = BURN_STEPS, shot.owner
        wizard.burnt_by.event = announce(match.ledger, BURNING, seat, event)
    if shot.element == DEATH and stance != LIGHTNING:
        wizard.suffering, wizard.cursed_by.seat = SUFFER_STEPS, shot.owner
        wizard.cursed_by.event = announce(match.ledger, SUFFERING, seat, event)
    if shot.element == PAIN:
        wizard.stunned = STUN_STEPS
        announce(match.ledger, STUNNED, seat, event)


@compiled
def wear_down(match: Match) -> None:
    """Burning and suffering take a point now and then. The storm takes one a step, and ends any round."""
    if match.clock == STORM_FROM:
        match.storm_event = announce(match.ledger, STORM, NO_SEAT, NO_CAUSE)
    for seat in range(SEATS):
        wizard = match.wizards[seat]
        if wizard.burning % BURN_EVERY == 1:
            harm(wizard, 1, wizard.burnt_by.event, wizard.burnt_by.seat)
        if wizard.suffering % SUFFER_EVERY == 1:
            harm(wizard, 1, wizard.cursed_by.event, wizard.cursed_by.seat)
        if match.clock > STORM_FROM:
            harm(wizard, 1, match.storm_event, NO_SEAT)
        wizard.burning, wizard.suffering = max(wizard.burning - 1, 0), max(wizard.suffering - 1, 0)


@compiled
def harm(wizard: Wizard, cost: int, event: int, by: int) -> None:
    if wizard.health:
        wizard.health = max(wizard.health - cost, 0)
        wizard.harmed_by.event, wizard.harmed_by.seat = event, by


@compiled
def tell(wizard: Wizard, kind: int, change: int, event: int) -> None:
    wizard.news.kind, wizard.news.change, wizard.news.age, wizard.news.event = kind, change, 0, event


@compiled
def count_out(match: Match) -> None:
    """The last one standing takes the round. If the last ones fall together, nobody does."""
    standing, survivor, cause = 0, NO_SEAT, NO_CAUSE
    for start in range(SEATS):
        seat = seat_from(match, start)
        wizard = match.wizards[seat]
        if wizard.health:
            standing, survivor = standing + 1, seat
        elif wizard.standing:
            wizard.standing, wizard.since_out, wizard.burning, wizard.suffering = False, 0, 0, 0
            cause = announce(match.ledger, KNOCKOUT, wizard.harmed_by.seat, wizard.harmed_by.event)
    if standing > 1:
        return
    match.phase, match.clock, match.round_winner = CLOSING, 0, survivor
    if standing:
        match.scores[survivor] += 1
        cause = announce(match.ledger, ROUND_WON, survivor, cause)
    if match.round == ROUNDS and leader(match) != NO_SEAT:
        announce(match.ledger, MATCH_WON, leader(match), cause)


@compiled
def leader(match: Match) -> int:
    """The one seat with the most rounds, if there is one."""
    most, found = 0.0, NO_SEAT
    for seat in range(SEATS):
        if match.scores[seat] >= most:
            most, found = match.scores[seat], seat if match.scores[seat] > most else NO_SEAT
    return found

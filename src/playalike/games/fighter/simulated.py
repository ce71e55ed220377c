"""Simulated fighters. Each has favourite moves for each distance, reflexes, and fingers that fluff a roll."""

import math
from typing import Any, TypeAlias

import numpy as np

from playalike.bots.simulated import SimulatedPopulation
from playalike.core.arrays import Ints, Records
from playalike.core.jit import compiled, constants, tiered
from playalike.games.fighter import moves, rules
from playalike.games.fighter.keys import BACK, DOWN, DOWN_BACK, DOWN_FORWARD, FORWARD, NEUTRAL
from playalike.games.fighter.moves import CROUCHING, JUMPING, NO_BUTTON, STANDING, TABLE
from playalike.sim.dice import DICE, between, normal, pick, roll

UP_BACK, UP, UP_FORWARD = constants(9)[6:]
WAIT, STEP_IN, STEP_OUT, TURTLE, POKE, JUMP_IN, HOP, THROW_BALL, UPPERCUT, SPIN = constants(10)
# How apt each intent is when close, just out of reach, and far.
APT = np.array(
    [
        [0.3, 0.3, 1.0, 1.0, 6.0, 0.3, 0.3, 0.1, 0.3, 0.2],
        [0.6, 3.0, 1.0, 0.6, 0.8, 1.0, 0.3, 0.8, 0.02, 0.5],
        [0.6, 3.0, 0.4, 0.2, 0.1, 0.6, 0.2, 2.0, 0.01, 0.2],
    ]
)
LONGEST_GESTURE = 8
_TRAITS = ("skill", "tempo", "guards", "crouches", "anti_air", "vaults", "strong", "cancels")
MIND = np.dtype(
    [
        ("dice", DICE),
        ("intents", "f8", APT.shape),
        ("pokes", "f8", (2, JUMPING - STANDING)),
        ("gesture", [(name, "i8") for name in ("direction", "button", "steps")], LONGEST_GESTURE),
        *((name, "f8") for name in (*_TRAITS, "expects")),
        *(
            (name, "i8")
            for name in ("air_button", "done", "planned", "committed", "noticed", "habit", "was_attacked")
        ),
    ]
)
"""A gesture is a run of keys, each held for some steps. `pokes` is for when close, and for farther out."""
NOTHING, BALL, JUMPER, OPENING, PRESSURE = constants(5)
Mind: TypeAlias = Any
Seen: TypeAlias = Any


class SimulatedFighters(SimulatedPopulation):
    mind = MIND

    def draw(self, mind: np.void, skill: float, random: np.random.Generator) -> None:
        habits = random.gamma(np.full(len(APT[0]), 1.6))
        habits[[STEP_IN, POKE]] += 1
        habits[THROW_BALL:] *= 0.3 + skill
        mind["intents"] = APT ** (0.6 + 0.6 * skill) * habits
        likes, reach = random.gamma(0.6, size=JUMPING - STANDING), TABLE["reach"][STANDING:JUMPING]
        mind["pokes"] = likes, likes * reach ** (2 + 8 * skill)
        mind["skill"], mind["tempo"] = skill, random.uniform(0.7, 1.3) * (1.5 - 0.8 * skill)
        mind["guards"], mind["crouches"] = random.beta(1 + 4 * skill, 1.5), random.beta(2.5, 1.5)
        mind["anti_air"], mind["vaults"] = random.beta(1 + 3 * skill, 2), random.beta(1.5, 1.5)
        mind["strong"], mind["cancels"] = random.beta(1, 1), skill * random.beta(1, 2)
        mind["air_button"] = random.choice(6, p=(0.05, 0.1, 0.25, 0.05, 0.2, 0.35)) + 1

    def think(self, minds: Records, which: Ints, seen: Records, inputs: Records) -> None:
        think_all(minds, which, seen, inputs)


@tiered
def think_all(minds: Records, which: Ints, seen: Any, inputs: Any) -> None:
    for row in range(len(which)):
        mind = minds[which[row]]
        if not seen[row].fighting:
            mind.done = mind.planned = mind.committed = 0
            continue
        learn(mind, seen[row])
        if mind.done >= mind.committed:
            notice(mind, seen[row])
        if mind.done == mind.planned:
            intend(mind, seen[row])
        keys = mind.gesture[mind.done]
        inputs[row].horizontal, inputs[row].vertical = keys.direction % 3, keys.direction // 3
        inputs[row].button, keys.button = keys.button, NO_BUTTON
        keys.steps -= 1
        mind.done += keys.steps <= 0


@compiled
def learn(mind: Mind, seen: Seen) -> None:
    """An attack that comes again and again is expected."""
    is_attacked = seen.other_stance in (rules.STARTING, rules.STRIKING)
    if is_attacked and not mind.was_attacked and seen.other_action >= STANDING:
        mind.expects = 0.6 * mind.expects + 0.4 * (seen.other_action == mind.habit)
        mind.habit = seen.other_action
    mind.was_attacked = is_attacked


@compiled
def notice(mind: Mind, seen: Seen) -> None:
    """Each thing that calls for an answer gets one chance of it."""
    news = NOTHING
    is_open = seen.other_stance == rules.RECOVERING and seen.other_busy_for > 12 and seen.other_rising <= 0
    is_charging = moves.SPECIAL_OF[int(seen.other_action)] == moves.FIREBALL and seen.other_busy_for > 20
    if is_open and seen.distance < 1.7 and seen.own_busy_for < 4 and seen.fireball_distance > 3:
        news = OPENING
    elif seen.own_stance in (rules.GUARDING, rules.STUNNED):
        news = PRESSURE
    elif seen.fireball_distance < 2.8 or (is_charging and seen.distance < 3.2):
        news = BALL
    elif seen.other_height > 0 and seen.other_action < moves.FIRST_SPECIAL and seen.distance < 2.6:
        news = JUMPER
    elif seen.other_stance == rules.STARTING and seen.distance < 1.6:
        news = PRESSURE
    is_new, mind.noticed = news != mind.noticed, news
    is_alert = roll(mind.dice) < 0.45 + 0.55 * max(mind.skill, mind.expects)
    if not is_new or not is_alert or news == NOTHING or seen.own_height > 0:
        return
    if news == BALL and roll(mind.dice) < max(mind.vaults, mind.expects) and seen.distance > 2:
        perform(mind, JUMP_IN, seen)
    elif news == JUMPER and roll(mind.dice) < mind.anti_air:
        perform(mind, UPPERCUT, seen)
    elif news == OPENING:
        punish(mind, seen)
    elif news != PRESSURE or roll(mind.dice) < mind.guards:
        guard(mind, seen, news)


@compiled
def punish(mind: Mind, seen: Seen) -> None:
    mind.done = mind.planned = 0
    has_time = seen.other_busy_for > 24
    if has_time:
        hold(mind, FORWARD, NO_BUTTON, seen.other_busy_for - 23.0)
    button = moves.HEAVY_PUNCH if has_time and roll(mind.dice) < mind.strong else moves.MEDIUM_KICK
    hold(mind, NEUTRAL, button, 10.0)
    hold(mind, DOWN_BACK, NO_BUTTON, 12.0)
    mind.committed = mind.planned


@compiled
def guard(mind: Mind, seen: Seen, news: int) -> None:
    needed = moves.HIGH if news == JUMPER else TABLE[int(seen.other_action)].guard
    reads_it = needed != moves.EITHER and roll(mind.dice) < 0.4 + 0.6 * max(mind.skill, mind.expects)
    low = needed == moves.LOW if reads_it else roll(mind.dice) < mind.crouches
    mind.done = mind.planned = mind.committed = 0
    expected = (seen.own_busy_for or 5) if news == PRESSURE else 4 * min(seen.distance, 3) + 6
    steps = expected + between(mind.dice, 1, 7)
    hold(mind, DOWN_BACK if low else BACK, NO_BUTTON, steps)


@compiled
def intend(mind: Mind, seen: Seen) -> None:
    band = 0 if seen.distance < 1.35 else 1 if seen.distance < 2.5 else 2
    intent = pick(mind.dice, mind.intents[band])
    if seen.distance < 2 and roll(mind.dice) < mind.expects * (0.5 + 0.5 * mind.skill):
        if moves.SPECIAL_OF[mind.habit] != moves.FIREBALL:
            mind.done = mind.planned = mind.committed = 0
            hold(mind, BACK if TABLE[mind.habit].guard == moves.HIGH else DOWN_BACK, NO_BUTTON, 14.0)
            return
        intent = POKE if band == 0 else JUMP_IN
    if seen.own_stance == rules.FLOORED or (intent == THROW_BALL and seen.own_fireball):
        intent = TURTLE
    elif seen.other_stance == rules.FLOORED and seen.other_busy_for > 14 and roll(mind.dice) < mind.skill:
        intent = STEP_IN
    perform(mind, intent, seen)


@compiled
def perform(mind: Mind, intent: int, seen: Seen) -> None:
    mind.done = mind.planned = mind.committed = 0
    spell = mind.tempo * math.exp(0.45 * normal(mind.dice))
    if intent <= TURTLE:
        hold(mind, (NEUTRAL, FORWARD, BACK, DOWN_BACK)[intent], NO_BUTTON, 8 * spell)
        return
    if intent in (JUMP_IN, HOP):
        hold(mind, UP_FORWARD if intent == JUMP_IN else UP - (roll(mind.dice) < 0.4), NO_BUTTON, 4.0)
        hold(mind, NEUTRAL, NO_BUTTON, 9 + (4 - 3 * mind.skill) * normal(mind.dice))
        hold(mind, NEUTRAL, mind.air_button * (seen.distance < 3), 8.0)
    elif intent == POKE:
        action = STANDING + pick(mind.dice, mind.pokes[int(seen.distance > 1)])
        attack, direction = TABLE[action], DOWN if action >= CROUCHING else NEUTRAL
        if roll(mind.dice) < mind.cancels and attack.start_up < 7:
            hold(mind, direction, (action - STANDING) % 6 + 1, attack.start_up - 1.0)
            roll_keys(mind, THROW_BALL)
        else:
            hold(mind, direction, (action - STANDING) % 6 + 1, attack.start_up + attack.recovery - 1.0)
    else:
        roll_keys(mind, intent)
    mind.committed = mind.planned
    hold(mind, DOWN_BACK if roll(mind.dice) < mind.guards * mind.crouches else NEUTRAL, NO_BUTTON, 4 * spell)


@compiled
def roll_keys(mind: Mind, intent: int) -> None:
    """A special move's sequence. A direction that is fluffed leaves a plain attack."""
    path = ((DOWN, DOWN_FORWARD, FORWARD), (FORWARD, DOWN, DOWN_FORWARD), (DOWN, DOWN_BACK, BACK))
    for direction in path[intent - THROW_BALL]:
        if roll(mind.dice) > 0.14 * (1 - mind.skill):
            hold(mind, direction, NO_BUTTON, between(mind.dice, 1, 4 - 1.5 * mind.skill))
    button = (moves.LIGHT_KICK if intent == SPIN else moves.LIGHT_PUNCH) + 2 * (roll(mind.dice) < mind.strong)
    hold(mind, path[intent - THROW_BALL][2], button, 2.0)
    hold(mind, NEUTRAL, NO_BUTTON, 16.0)


@compiled
def hold(mind: Mind, direction: int, button: int, steps: float) -> None:
    keys = mind.gesture[mind.planned]
    keys.direction, keys.button, keys.steps = direction, button, max(int(steps), 1)
    mind.planned += 1

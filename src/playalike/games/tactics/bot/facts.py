"""The facts on the bot's blackboard: what it has seen, and where it guesses the rest to be.

It always thinks of itself as seat 0. A foe is on its board for as long as it stands, at a guess if need be.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from playalike.core.jit import compiled, constants, tiered
from playalike.games.tactics import arms
from playalike.games.tactics.bot.atlas import (
    BAND,
    COVERED,
    MOST_SPOTS,
    Atlas,
    nearest_spot,
)
from playalike.games.tactics.geometry import length
from playalike.games.tactics.knowledge import known, picture_unit
from playalike.games.tactics.lines import sight
from playalike.games.tactics.maps import POINTS, PROPS
from playalike.games.tactics.observations import Seen
from playalike.games.tactics.state import ACTION_POINTS, BOARD, SQUAD, UNITS, Unit

ATTACK, HUNT, CAPTURE, DEMOLISH, DEFEND, TAKE_COVER = constants(6)
GENERATORS = 2
THEIRS, OURS, FIRST_POINT, GOALS = SQUAD, SQUAD + GENERATORS, SQUAD + 2 * GENERATORS, 2 * SQUAD + POINTS
"""What orders are about: the foes, then their generators, then ours, then the control points."""
NEVER = -9
ADVANCE, ADVANCING_TURNS = 9, 2
"""The points that a foe is taken to spend on coming forward, in each of the first turns."""
DOUBTS = np.array([40, 6, 4, 2, 0])
"""How much farther off a spot seems as a hiding place, by the turns since it was last in sight."""
EARSHOT = 3.0
FACTS = np.dtype(
    [
        ("board", BOARD),
        *((name, "i8") for name in ("turn", "decisions_left", "dominant")),
        ("holders", "i8", (POINTS,)),  # 1 for us and -1 for them, as is `dominant`.
        ("spots", "i8", (UNITS,)),
        ("sightings", "i8", (SQUAD,)),  # The turn in which each foe was last seen,
        ("looks", "i8", (MOST_SPOTS,)),  # and each spot.
        ("is_resting", "u1", (SQUAD,)),  # It has points left, but no use for them.
        ("intents", "f8", (SQUAD, UNITS + PROPS)),  # The harm in each unit's plan, or NaN if it has none yet.
        # The rest is worked out by `appraisal.py`.
        ("walks", "u1", (SQUAD, MOST_SPOTS)),
        ("certainty", "f8", (GOALS,)),  # The chance that it is where the board has it.
        ("threats", "f4", (SQUAD, MOST_SPOTS)),  # What each foe could do next turn to a unit there.
        ("goal_places", "c16", (GOALS,)),
        ("goal_spots", "i8", (GOALS,)),
        ("goal_health", "f8", (GOALS,)),  # 0 for what is not there, and 1 for a point.
        ("firepower", "f8", (SQUAD, GOALS)),  # What each unit could still do to it in this turn.
    ],
    align=True,
)
Facts: TypeAlias = Any


@tiered
def notice(facts: Facts, atlas: Atlas, seen: Seen) -> bool:
    """Take in what is known, and keep the rest as it was. Gives whether anything calls for new orders."""
    board = facts.board
    is_new_turn = seen.turn > facts.turn or seen.decisions_left > facts.decisions_left
    if not math.isnan(seen.turn + seen.decisions_left + seen.selected):
        facts.turn, facts.decisions_left = known(seen.turn), known(seen.decisions_left)
        board.selected[0] = min(max(known(seen.selected), 0), SQUAD - 1)
    has_news = is_new_turn
    for number in range(SQUAD):
        unit = board.units[number]
        place, health = unit.place, unit.health
        notice_own(unit, seen.own if number == board.selected[0] else seen.friends[number])
        has_news |= unit.health != health
        facts.is_resting[number] &= not is_new_turn
        if unit.health > 0 and (is_new_turn or unit.place != place):
            facts.spots[number] = nearest_spot(atlas, board.area, unit.place)
    for number in range(SQUAD):
        has_news |= notice_foe(facts, atlas, number, seen.foes[number])
    for index in range(PROPS):
        if not math.isnan(seen.objects[index].health):
            has_news |= seen.objects[index].health == 0 < board.objects[index].health
            board.objects[index].health = known(seen.objects[index].health)
    for point in range(POINTS):
        facts.holders[point] = known(seen.points[point].holder)
    facts.dominant = known(seen.dominant)
    if is_new_turn:
        expect_moves(facts, atlas, seen.sound)
    return bool(look_round(facts, atlas) or has_news)


@compiled
def notice_own(unit: Unit, seen: Any) -> None:
    if seen.health == 0:
        unit.health = unit.points = 0
    if not math.isnan(seen.x + seen.y + seen.health + seen.weapon):
        picture_unit(unit, seen)
    if not math.isnan(seen.points + seen.ammo + seen.spare + seen.spare_ammo):
        unit.points = min(known(seen.points), ACTION_POINTS)
        unit.ammo, unit.spare, unit.spare_ammo = known(seen.ammo), known(seen.spare), known(seen.spare_ammo)
        unit.gadgets[arms.GRENADE], unit.gadgets[arms.MINE] = known(seen.grenades), known(seen.mines)
        unit.gadgets[arms.CLOAK], unit.gadgets[arms.SHIELD] = known(seen.cloaks), known(seen.shields)
        unit.gadgets[arms.ARMOUR] = known(seen.armours)


@compiled
def notice_foe(facts: Facts, atlas: Atlas, number: int, seen: Any) -> bool:
    """Gives whether it has just appeared, or fallen."""
    foe = facts.board.units[SQUAD + number]
    if seen.standing == 0:
        has_fallen, foe.health = foe.health > 0, 0
        return bool(has_fallen)
    if math.isnan(seen.x + seen.y + seen.health + seen.weapon):
        return False
    has_appeared, place = facts.sightings[number] != facts.turn, foe.place
    if seen.weapon == foe.spare:
        foe.spare = foe.weapon
    picture_unit(foe, seen)
    facts.sightings[number] = facts.turn
    if has_appeared or foe.place != place:
        facts.spots[SQUAD + number] = nearest_spot(atlas, facts.board.area, foe.place)
    return bool(has_appeared)


@compiled
def is_lost(facts: Facts, number: int) -> bool:
    """Whether a foe's place is a guess. Foes stand still in our turn, so one seen in it is still there."""
    return bool(facts.board.units[SQUAD + number].health > 0 and facts.sightings[number] != facts.turn)


@compiled
def guess(facts: Facts, atlas: Atlas, number: int, spot: int) -> None:
    facts.spots[SQUAD + number], facts.board.units[SQUAD + number].place = spot, atlas.places[spot]


@compiled
def expect_moves(facts: Facts, atlas: Atlas, sound: Any) -> None:
    """Updates the guessed places of unseen foes at the start of a turn.

    Those never seen advance in the first turns. A shot heard far from any known unit moves the nearest there.
    """
    board, heard = facts.board, complex(np.float64(sound.x), np.float64(sound.y))
    is_unexplained, suspect, least = sound.age <= 1 and not math.isnan(heard.real + heard.imag), 0, np.inf
    for index in range(UNITS):
        unit, number = board.units[index], index - SQUAD
        if number < 0 or not is_lost(facts, number):
            is_unexplained &= unit.health == 0 or length(unit.place - heard) > EARSHOT
            continue
        unit.shield, unit.watching = 0, False
        start = best = nearest_spot(atlas, board.area, unit.place)
        if facts.sightings[number] == NEVER and facts.turn <= ADVANCING_TURNS:
            lane = complex(0, 2 * unit.place.imag)
            for spot in range(atlas.count):
                is_nearer = length(atlas.places[spot] - lane) < length(atlas.places[best] - lane)
                if is_nearer and atlas.fares[start, spot] <= ADVANCE:
                    best = spot
        guess(facts, atlas, number, best)
        if length(unit.place - heard) < least:
            suspect, least = number, length(unit.place - heard)
    if is_unexplained and least < np.inf:
        guess(facts, atlas, suspect, nearest_spot(atlas, board.area, heard))


@compiled
def look_round(facts: Facts, atlas: Atlas) -> bool:
    """A foe that is not where it was guessed moves to a near spot not seen lately. Gives whether any did."""
    board, was_wrong = facts.board, False
    for number in range(SQUAD):
        if board.units[number].health > 0:
            lines, bands = (
                atlas.lines[facts.spots[number]],
                sight(board.area, board.units[number].place) / BAND,
            )
            for spot in range(atlas.count):
                if lines[spot] % COVERED < bands:
                    facts.looks[spot] = facts.turn
    for number in range(SQUAD):
        start = facts.spots[SQUAD + number]
        if is_lost(facts, number) and facts.looks[start] == facts.turn:
            best, least = start, np.inf
            for spot in range(atlas.count):
                age = facts.turn - facts.looks[spot]
                doubt = atlas.fares[start, spot] + DOUBTS[min(max(age, 0), len(DOUBTS) - 1)]
                if doubt < least:
                    best, least = spot, doubt
            guess(facts, atlas, number, best)
            was_wrong |= best != start
    return was_wrong

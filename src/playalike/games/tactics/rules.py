"""Turns, and the ways to win. A step is one decision of the seat whose turn it is."""

import math

import numpy as np

from playalike.core.arrays import Bools, Floats, Records
from playalike.core.game import NO_CAUSE, NO_SEAT
from playalike.core.jit import compiled, tiered
from playalike.games.tactics.geometry import length
from playalike.games.tactics.maps import (
    HALF_LENGTH,
    HALF_WIDTH,
    HAS_POINTS,
    POINT_PLACES,
    POINT_RADIUS,
    POINTS,
    PROPS,
    SIDES,
)
from playalike.games.tactics.orders import can, carry_out
from playalike.games.tactics.state import (
    ACTION_POINTS,
    CAPTURED,
    DECISIONS,
    DEVASTATION,
    DOMINATION,
    ELIMINATION,
    END,
    GENERATOR,
    NEXT,
    ORDERS,
    SEATS,
    SELECT,
    SQUAD,
    TIME,
    TURN_LIMIT,
    TURNED,
    TURNS,
    UNDECIDED,
    UNITS,
    WON,
    Board,
    Log,
)
from playalike.sim.dice import roll
from playalike.sim.ledger import announce

ORDER_COUNT = len(ORDERS)
OPENING_POINTS = ACTION_POINTS // 2
"""Whoever wins the toss has only these in the first turn."""
POINTS_TO_DOMINATE = 2
WIN_SCORE = 5
"""More than any lead in knockouts, so that the winner always has the higher score."""


@tiered
def begin_all(matches: Records) -> None:
    for index in range(len(matches)):
        board = matches[index].board
        board.seat = int(roll(board.dice) < 0.5)
        begin_turn(board)


@tiered
def step_all(matches: Records, actions: Floats) -> None:
    for index in range(len(matches)):
        board = matches[index].board
        if board.ending == UNDECIDED:
            order, x, y = actions[index, board.seat]
            # No order ends the turn, and no place is the unit's own.
            target = board.units[board.selected[board.seat]].place
            if not (math.isnan(x) or math.isnan(y)):
                x, y = min(max(x, -HALF_LENGTH), HALF_LENGTH), min(max(y, -HALF_WIDTH), HALF_WIDTH)
                target = complex(x, y) * SIDES[board.seat]
            step(board, matches[index].log, int(order) if 0 <= order < ORDER_COUNT else END, target)


@tiered
def mask_all(matches: Records, masks: Bools) -> None:
    for index in range(len(matches)):
        for seat in range(SEATS):
            for order in range(ORDER_COUNT):
                masks[index, seat, order] = is_legal(matches[index].board, seat, order)


@tiered
def is_legal(board: Board, seat: int, order: int) -> bool:
    if order == NEXT:
        return bool(next_ready(board, seat) != board.selected[seat])
    return can(board.area, board.units[board.selected[seat]], order)


@compiled
def step(board: Board, log: Log, order: int, target: complex) -> None:
    """An illegal order does nothing, but counts as one of the turn's decisions."""
    seat = board.seat
    board.decisions += 1
    log.traced = 0
    for index in range(UNITS):
        log.wounds[index] = 0
    if order == SELECT:
        board.selected[seat] = nearest_ready(board, seat, target)
    elif order != NEXT and is_legal(board, seat, order):
        carry_out(board, log, board.selected[seat], order, target)
        count_points(board, log)
        check_losses(board, log)
    if order == NEXT or board.units[board.selected[seat]].points == 0:
        board.selected[seat] = next_ready(board, seat)
    is_spent = board.units[board.selected[seat]].points == 0
    if board.ending == UNDECIDED and (order == END or is_spent or board.decisions == DECISIONS):
        end_turn(board, log)


@compiled
def next_ready(board: Board, seat: int) -> int:
    """The next unit round that has points left, or else the selected one."""
    for ahead in range(1, SQUAD):
        index = seat * SQUAD + (board.selected[seat] + ahead) % SQUAD
        if board.units[index].points > 0:
            return int(index)
    return int(board.selected[seat])


@compiled
def nearest_ready(board: Board, seat: int, place: complex) -> int:
    nearest, least = board.selected[seat], np.inf
    for index in range(seat * SQUAD, (seat + 1) * SQUAD):
        unit = board.units[index]
        if unit.points > 0 and length(unit.place - place) < least:
            nearest, least = index, length(unit.place - place)
    return int(nearest)


@compiled
def begin_turn(board: Board) -> None:
    seat = board.seat
    board.decisions = 0
    for index in range((seat + 1) * SQUAD - 1, seat * SQUAD - 1, -1):
        unit = board.units[index]
        if unit.health > 0:
            unit.points = ACTION_POINTS if board.turns else OPENING_POINTS
            unit.watching, unit.shield, unit.cloak = False, 0, max(unit.cloak - 1, 0)
            board.selected[seat] = index


@compiled
def end_turn(board: Board, log: Log) -> None:
    seat, other = board.seat, 1 - board.seat
    for index in range(seat * SQUAD, (seat + 1) * SQUAD):
        board.units[index].points = 0
    if board.dominant == other:
        finish(board, log, DOMINATION, other, log.captures[other])
    elif board.turns + 1 == SEATS * TURNS:
        lead = squad_health(board, seat) - squad_health(board, other)
        winner = seat if lead > 0 else other if lead < 0 else NO_SEAT
        finish(board, log, TURN_LIMIT, winner, announce(log.ledger, TIME, NO_SEAT, NO_CAUSE))
    else:
        board.seat, board.turns = other, board.turns + 1
        begin_turn(board)
        announce(log.ledger, TURNED, other, NO_CAUSE)
        count_points(board, log)
        if points_held(board, seat) >= POINTS_TO_DOMINATE:
            board.dominant = seat


@compiled
def count_points(board: Board, log: Log) -> None:
    """A side holds a point while it alone has a unit there that is not cloaked."""
    for point in range(POINTS if HAS_POINTS[board.area] else 0):
        holder, is_contested = NO_SEAT, False
        for index in range(UNITS):
            unit = board.units[index]
            is_there = length(unit.place - POINT_PLACES[board.area, point]) <= POINT_RADIUS
            if is_there and unit.health > 0 and unit.cloak == 0:
                is_contested |= holder == 1 - index // SQUAD
                holder = index // SQUAD
        holder = NO_SEAT if is_contested else holder
        if holder != NO_SEAT and holder != board.holders[point]:
            log.captures[holder] = announce(log.ledger, CAPTURED, holder, NO_CAUSE)
        board.holders[point] = holder
    if board.dominant != NO_SEAT and points_held(board, board.dominant) < POINTS_TO_DOMINATE:
        board.dominant = NO_SEAT


@compiled
def points_held(board: Board, seat: int) -> int:
    held = 0
    for point in range(POINTS):
        held += board.holders[point] == seat
    return held


@compiled
def squad_health(board: Board, seat: int) -> int:
    total = 0
    for index in range(seat * SQUAD, (seat + 1) * SQUAD):
        total += board.units[index].health
    return total


@compiled
def downfall(board: Board, seat: int) -> int:
    """How a side has lost, or `UNDECIDED`."""
    if squad_health(board, seat) == 0:
        return ELIMINATION
    ending = UNDECIDED
    for index in range(seat, PROPS, SEATS):
        if board.objects[index].kind == GENERATOR:
            if board.objects[index].health > 0:
                return UNDECIDED
            ending = DEVASTATION
    return ending


@compiled
def check_losses(board: Board, log: Log) -> None:
    """One blast can undo both sides, and then nobody wins."""
    own, other = downfall(board, board.seat), downfall(board, 1 - board.seat)
    if own != UNDECIDED or other != UNDECIDED:
        loser = board.seat if own != UNDECIDED else 1 - board.seat
        winner = NO_SEAT if own != UNDECIDED and other != UNDECIDED else 1 - loser
        finish(board, log, max(own, other), winner, log.losses[loser])


@compiled
def finish(board: Board, log: Log, ending: int, winner: int, cause: int) -> None:
    board.ending, board.winner = ending, winner
    if winner != NO_SEAT:
        announce(log.ledger, WON, winner, cause)
        log.scores[winner] += WIN_SCORE
        log.scores[1 - winner] -= WIN_SCORE

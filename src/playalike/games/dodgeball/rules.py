"""One against one in a walled arena. Times are in steps, and speeds in metres a step.

Each seat's controls are as seen from its own end, where x points to the far end. `SIDES` turns them round.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from playalike.core.arrays import Records
from playalike.core.game import NO_CAUSE, NO_SEAT, WIN
from playalike.core.jit import compiled, constants, tiered
from playalike.games.dodgeball.arenas import (
    BALL_PLACES,
    BALLS,
    HALF_LENGTH,
    HALF_WIDTH,
    START,
    clamped,
    length,
    nearest_obstacle,
)
from playalike.games.real_time import CLOSING, LONG_AGO, OPENING, PLAYING, match_layout
from playalike.sim.ledger import announce

SEATS, STEPS_A_SECOND = 2, 20
SIDES = (1.0, -1.0)
OPENING_STEPS, MATCH_STEPS, CLOSING_STEPS = 30, 90 * STEPS_A_SECOND, 40
LIVES, MOST_CARRIED = 2, 2

PLAYER_RADIUS, BALL_RADIUS, ARM = 0.5, 0.25, 0.25
RUN, GRIP, TURN = 0.27, 0.45, 16.0
"""The top speed, the share of a change of speed that one step makes, and the degrees that one step turns."""
DASH, DASH_STEPS, DASH_COOLDOWN = 0.7, 4, 40
WIND_UP, WINDING_PACE, THROW_COOLDOWN = 5, 0.6, 16
THROW, DRAG, BOUNCE, HARMLESS_BELOW, ROLLING_DRAG = 0.72, 0.985, 0.85, 0.36, 0.88
STUN_STEPS, SAFE_STEPS, KNOCK_BACK = 8, 50, 0.9

LOOSE, CARRIED, LIVE = constants(3)
EVENT_KINDS = ("whistle", "pick_up", "throw", "bounce", "hit", "miss", "dash", WIN)
WHISTLE, PICK_UP, THROWN, BOUNCED, HIT, MISS, DASHED, WON = constants(8)

PLAYER = np.dtype(
    [
        *((name, "c16") for name in ("place", "speed", "struck_at")),
        *((name, "f8") for name in ("heading", "stride")),
        *((name, "i8") for name in ("lives", "balls", "winding", "since_throw", "since_dash", "since_hit")),
        ("hit_event", "i8"),
    ]
)
BALL = np.dtype([("place", "c16"), ("speed", "c16"), ("state", "i8"), ("owner", "i8"), ("event", "i8")])
"""`event` is the latest that the ball had a part in."""
MATCH = match_layout(
    SEATS,
    ("players", PLAYER, SEATS),
    ("balls", BALL, BALLS),
    *((name, "i8") for name in ("arena", "phase", "clock", "winner")),
)
Player: TypeAlias = Any
Ball: TypeAlias = Any
Match: TypeAlias = Any


def begin_all(matches: Records, arenas: list[int]) -> None:
    players = matches["players"]
    matches["arena"], matches["winner"] = arenas, NO_SEAT
    matches["balls"]["place"] = BALL_PLACES[arenas]
    players["place"], players["lives"] = np.multiply(START, SIDES), LIVES
    players["since_throw"] = players["since_dash"] = players["since_hit"] = LONG_AGO


@tiered
def step_all(matches: Records, inputs: Any) -> None:
    for index in range(len(matches)):
        if not matches[index].over:
            step(matches[index], inputs[index])


@compiled
def step(match: Match, inputs: Any) -> None:
    match.clock += 1
    for seat in range(SEATS):
        player = match.players[seat]
        player.since_throw += 1
        player.since_dash += 1
        player.since_hit += 1
        if match.phase == PLAYING and player.since_hit > STUN_STEPS:
            obey(match, seat, inputs[seat])
        else:
            player.speed *= 1 - GRIP / 2
    move_players(match)
    for index in range(BALLS):
        move_ball(match, match.balls[index])
    if match.phase == PLAYING:
        for seat in range(SEATS):
            pick_up(match, seat)
        if min(match.players[0].lives, match.players[1].lives) == 0 or match.clock == MATCH_STEPS:
            end(match)
    elif match.phase == OPENING and match.clock == OPENING_STEPS:
        match.phase, match.clock = PLAYING, 0
        announce(match.ledger, WHISTLE, NO_SEAT, NO_CAUSE)
    elif match.phase == CLOSING and match.clock == CLOSING_STEPS:
        match.over = True


@compiled
def obey(match: Match, seat: int, inputs: Any) -> None:
    player = match.players[seat]
    player.heading = (player.heading + TURN * inputs.rotate + 180) % 360 - 180
    # The axes are choices of -1, 0 and 1.
    way = complex(inputs.x - 1, inputs.z - 1) * SIDES[seat]
    way *= 1 / max(length(way), 1.0)
    if inputs.dash and player.since_dash >= DASH_COOLDOWN:
        player.since_dash, player.winding = 0, 0
        player.speed = DASH * (way if way else facing(player, seat))
        announce(match.ledger, DASHED, seat, NO_CAUSE)
    if player.since_dash < DASH_STEPS:
        return
    player.speed += GRIP * (way * RUN * (WINDING_PACE if player.winding else 1.0) - player.speed)
    if player.winding == WIND_UP:
        throw(match, seat)
    elif player.winding or (inputs.shoot and player.balls and player.since_throw >= THROW_COOLDOWN):
        player.winding += 1


@tiered
def facing(player: Player, seat: int) -> complex:
    angle = math.radians(player.heading)
    return complex(math.cos(angle), math.sin(angle)) * SIDES[seat]


@compiled
def throw(match: Match, seat: int) -> None:
    player = match.players[seat]
    player.winding, player.since_throw = 0, 0
    player.balls -= 1
    for index in range(BALLS):
        ball = match.balls[index]
        if ball.state == CARRIED and ball.owner == seat:
            ball.state, ball.place, ball.speed = LIVE, player.place, THROW * facing(player, seat)
            ball.event = announce(match.ledger, THROWN, seat, ball.event)
            return


@compiled
def move_players(match: Match) -> None:
    first, second = match.players[0], match.players[1]
    apart = (second.place + second.speed) - (first.place + first.speed)
    overlap = max(2 * PLAYER_RADIUS - length(apart), 0.0)
    shove = apart * (overlap / 2 / max(length(apart), 1e-9))
    for seat in range(SEATS):
        player = match.players[seat]
        place = player.place + player.speed - shove * SIDES[seat]
        gap, outwards = nearest_obstacle(match.arena, place)
        place += outwards * max(PLAYER_RADIUS - gap, 0.0)
        place = clamped(place, HALF_LENGTH - PLAYER_RADIUS, HALF_WIDTH - PLAYER_RADIUS)
        player.stride += length(place - player.place)
        player.place = place


@compiled
def move_ball(match: Match, ball: Ball) -> None:
    if ball.state == CARRIED or not ball.speed:
        return
    # In two halves, so that it cannot pass through anything.
    for _ in range(2):
        ball.place += ball.speed / 2
        gap, outwards = nearest_obstacle(match.arena, ball.place)
        rebound(match, ball, outwards, BALL_RADIUS - gap)
        x, z = ball.place.real, ball.place.imag
        rebound(match, ball, -np.sign(x) + 0j, abs(x) + BALL_RADIUS - HALF_LENGTH)
        rebound(match, ball, -np.sign(z) * 1j, abs(z) + BALL_RADIUS - HALF_WIDTH)
        if ball.state == LIVE and match.phase == PLAYING:
            strike(match, ball)
    ball.speed *= DRAG if ball.state == LIVE else ROLLING_DRAG
    if ball.state == LIVE and length(ball.speed) < HARMLESS_BELOW:
        ball.state = LOOSE
        announce(match.ledger, MISS, ball.owner, ball.event)
    elif length(ball.speed) < 0.005:
        ball.speed = 0


@compiled
def rebound(match: Match, ball: Ball, outwards: complex, depth: float) -> None:
    if depth <= 0:
        return
    ball.place += outwards * depth
    inwards = (ball.speed * outwards.conjugate()).real
    if inwards < 0:
        ball.speed = BOUNCE * (ball.speed - 2 * inwards * outwards)
        if ball.state == LIVE:
            announce(match.ledger, BOUNCED, ball.owner, ball.event)


@compiled
def strike(match: Match, ball: Ball) -> None:
    """A live ball harms only the thrower's opponent, who is then safe for a moment."""
    target = match.players[1 - ball.owner]
    if target.since_hit < SAFE_STEPS or length(ball.place - target.place) > PLAYER_RADIUS + BALL_RADIUS:
        return
    target.lives -= 1
    target.since_hit, target.winding, target.struck_at = 0, 0, ball.place
    target.speed = KNOCK_BACK * ball.speed
    target.hit_event = announce(match.ledger, HIT, ball.owner, ball.event)
    match.scores[ball.owner] += 1
    match.scores[1 - ball.owner] -= 1
    ball.state, ball.speed = LOOSE, ball.speed * 0.3j


@compiled
def pick_up(match: Match, seat: int) -> None:
    """A loose ball goes to whoever touches it with a hand free. If both do, it stays."""
    for index in range(BALLS):
        ball = match.balls[index]
        if can_take(match.players[seat], ball) and not can_take(match.players[1 - seat], ball):
            ball.state, ball.owner, ball.speed = CARRIED, seat, 0
            ball.event = announce(match.ledger, PICK_UP, seat, NO_CAUSE)
            match.players[seat].balls += 1


@compiled
def can_take(player: Player, ball: Ball) -> bool:
    if ball.state != LOOSE or player.balls == MOST_CARRIED or player.since_hit <= STUN_STEPS:
        return False
    return length(ball.place - player.place) <= PLAYER_RADIUS + BALL_RADIUS + ARM


@compiled
def end(match: Match) -> None:
    """Whoever has been hit less wins."""
    first, second = match.players[0], match.players[1]
    match.phase, match.clock, first.winding, second.winding = CLOSING, 0, 0, 0
    loser = first if first.lives < second.lives else second
    cause = loser.hit_event if loser.lives == 0 else announce(match.ledger, WHISTLE, NO_SEAT, NO_CAUSE)
    if first.lives != second.lives:
        match.winner = int(second.lives > first.lives)
        announce(match.ledger, WON, match.winner, cause)

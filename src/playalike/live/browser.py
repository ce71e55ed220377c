"""What passes between the server and any page at which a person plays."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np
from fastapi import WebSocket, WebSocketDisconnect

from playalike.core.controller import Aim, Controller
from playalike.core.game import Game
from playalike.live.hands import Hands
from playalike.shapes import Picture
from playalike.sim.sketch import Sketcher, plain

REPLACED = 4000
"""The code with which a page is closed when another has taken its seat."""
UNTIMED_SECONDS = 0.4
"""How long a step takes to show in a game that waits."""
LONGEST_MESSAGE, FARTHEST_AIM = 1024, 1e6


def introduction(game: Game, controller: Controller, seat: int) -> dict[str, Any]:
    return {
        "name": game.name,
        "goal": controller.goal,
        "score_name": game.score_name,
        "seat": seat,
        "step_seconds": game.tick_seconds or UNTIMED_SECONDS,
        "is_timed": game.tick_seconds is not None,
        "is_contest": not game.is_cooperative,
        "bindings": [asdict(binding) for binding in controller.bindings],
        "aims": controller.aims,
    }


def sketch_overlay(hands: Hands, match: np.void, seat: int, step: int, length: int) -> list[list[Any]]:
    """The groups to draw over one player's picture."""
    draw = hands.controller.overlay
    parts = tuple(draw(match, seat, step, length)) if draw else ()
    return Sketcher().sketch(Picture(0, 0, parts))["groups"]


def sketch_preview(hands: Hands, match: np.void, seat: int, *, can_act: bool) -> list[tuple[Any, ...]]:
    """The shapes that show what a click would do."""
    return [plain(shape) for shape in hands.preview(match, seat)] if can_act else []


async def heard(socket: WebSocket) -> Any:
    """The page's next message, or None for one that makes no sense."""
    event = await socket.receive()
    if event["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    try:
        return json.loads(event["text"]) if len(event.get("text") or "") <= LONGEST_MESSAGE else None
    except (ValueError, KeyError, TypeError, RecursionError):
        return None


def obey(hands: Hands, message: Any) -> None:
    match message:
        case {"down": str(label)}:
            hands.press(label)
        case {"up": str(label)}:
            hands.release(label)
        case {"aim": [float() | int() as x, float() | int() as y], "is_place": bool(is_place)}:
            hands.aim = Aim(x, y, is_place) if abs(x) < FARTHEST_AIM > abs(y) else None
        case {"aim": None}:
            hands.aim = None
        case {"armed": str() | None as armed}:
            hands.armed = armed

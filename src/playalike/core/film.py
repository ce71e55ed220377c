"""A stretch of a recorded match as pictures, in plain JSON values."""

from typing import Any, TypedDict

import polars as pl

from playalike.core.errors import unknown
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.core.replay import scripts
from playalike.core.shapes import Shape

DIGITS = 4


class Film(TypedDict):
    width: float
    height: float
    stride: int
    """The steps from one frame to the next."""
    tick_seconds: float | None
    """How long a step lasts. None for a game that waits for its players."""
    shapes: list[list[Any]]
    """Every distinct shape once: the name of its kind, then its fields in order."""
    frames: list[list[int]]
    """For each frame, its shapes from back to front."""


def film(game: Game, plays: Plays, episode: str, steps: range) -> Film:
    """The match as it stood after each of these numbers of steps.

    If it is over sooner, so is the film, whose last frame then shows how the match ended.
    """
    if episode not in plays.episodes:
        raise unknown("episode", episode, plays.episodes)
    (script,) = scripts(game, plays.filter(pl.col("episode") == episode))
    state, length, done = script.start(), int(script.lengths[0]), 0
    pictures = []
    for step in steps:
        while done < min(step, length):
            game.step(state, script.actions(done))
            done += 1
        pictures.append(game.picture(state[0]))
        if done == length:
            break
    places: dict[tuple[Any, ...], int] = {}
    frames = [[places.setdefault(_plain(shape), len(places)) for shape in one.shapes] for one in pictures]
    return Film(
        width=_rounded(max((picture.width for picture in pictures), default=0)),
        height=_rounded(max((picture.height for picture in pictures), default=0)),
        stride=steps.step,
        tick_seconds=game.tick_seconds,
        shapes=[list(shape) for shape in places],
        frames=frames,
    )


def _plain(shape: Shape) -> tuple[Any, ...]:
    fields = (str(value) if isinstance(value, str) else _rounded(value) for value in vars(shape).values())
    return (type(shape).__name__.lower(), *fields)


def _rounded(value: float) -> float:
    """By digits rather than decimal places, since the unit is the game's own."""
    return float(f"{value:.{DIGITS}g}")

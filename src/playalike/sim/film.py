"""A stretch of a recorded match as pictures, in plain JSON values."""

from typing import Any, TypedDict

import polars as pl

from playalike.core.errors import unknown
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.sim.replay import scripts
from playalike.sim.sketch import plain, rounded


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
    game.release(state)
    places: dict[tuple[Any, ...], int] = {}
    names = seated(script.inputs, episode, len(game.spec.seats))
    frames = [[places.setdefault(plain(s, names), len(places)) for s in one.flat()] for one in pictures]
    return Film(
        width=rounded(max((picture.width for picture in pictures), default=0)),
        height=rounded(max((picture.height for picture in pictures), default=0)),
        stride=steps.step,
        tick_seconds=game.tick_seconds,
        shapes=[list(shape) for shape in places],
        frames=frames,
    )


def seated(plays: Plays, episode: str, seats: int) -> list[str]:
    """Who played each of a game's seats. One that has no row has no name."""
    rows = plays.table.filter(episode=episode).unique("seat", keep="first", maintain_order=True)
    names = dict(rows.select("seat", "player").iter_rows())
    return [names.get(seat, "") for seat in range(seats)]

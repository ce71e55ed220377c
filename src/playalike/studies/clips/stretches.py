"""The stretches of a recorded match that are fit to be shown. One rule serves every condition."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from playalike.core.arrays import Bools
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.games.real_time import PLAYING, RealTimeGame
from playalike.sim.logged import find_differing
from playalike.sim.replay import NO_ROW, Script, scripts
from playalike.studies.clips.clip import ClipRequest
from playalike.web.viewer.reel import UNTIMED_SECONDS

MOST_FRAMES_A_SECOND = 12
"""The browser glides between them. Drawing them is most of the wait for a study."""
FEWEST_SECONDS = 3
"""Clips are never shortened further than this."""
LEAST_LIVE = 0.75
"""The share of a clip that is play. The rest may be a pause between rounds, or inputs that came late."""
STEPS_BETWEEN_CHECKS = 32


@dataclass(frozen=True)
class ClipTiming:
    tick_seconds: float
    stride: int
    """The steps from one frame to the next."""
    steps: int
    """In a clip."""

    @classmethod
    def of(cls, game: Game, seconds: float) -> Self:
        tick = game.tick_seconds or UNTIMED_SECONDS
        stride = math.ceil(1 / (tick * MOST_FRAMES_A_SECOND) - 1e-6)
        return cls(tick, stride, stride * max(round(seconds / (tick * stride)), 2))

    @property
    def seconds(self) -> float:
        return self.steps * self.tick_seconds


@dataclass(frozen=True, eq=False)
class Stint:
    """One player in one seat of a match. Each array has a flag for every step of the match."""

    episode: str
    seat: int
    player: str
    kind: str
    setup: str
    present: Bools
    """The player has the seat, and is not out of the game."""
    live: Bools
    """The game is on, and any input that it asked for came."""
    busy: Bools

    def starts(self, steps: int) -> list[int]:
        """As many stretches as fit without overlap, each from the first step that will do."""
        if steps > len(self.live):
            return []
        first, half = np.arange(len(self.live) - steps + 1), steps // 2

        def count(flags: Bools, begin: int, end: int) -> np.ndarray:
            sums = np.append(0, np.cumsum(flags))
            return np.asarray(sums[first + end] - sums[first + begin])

        fit = self.live[first] & (count(self.present, 0, steps) == steps)
        fit &= count(self.live, 0, steps) >= LEAST_LIVE * steps
        fit &= (count(self.busy, 0, half) > 0) & (count(self.busy, half, steps) > 0)
        starts: list[int] = []
        for start in first[fit].tolist():
            if not starts or start >= starts[-1] + steps:
                starts.append(start)
        return starts


def choose_timing(game: Game, conditions: Mapping[str, Sequence[Stint]], request: ClipRequest) -> ClipTiming:
    """Shortens clips where most matches are too short, since the few long ones would not be typical."""

    def suits(stints: Sequence[Stint], timing: ClipTiming) -> bool:
        counts = [len(stint.starts(timing.steps)) for stint in stints]
        return sum(counts) >= 2 * request.each or 2 * counts.count(0) <= len(counts)

    longest = max(len(stint.live) for stints in conditions.values() for stint in stints)
    below = min(math.ceil(request.seconds) - 1, int(longest * (game.tick_seconds or UNTIMED_SECONDS)))
    paces = [
        ClipTiming.of(game, seconds) for seconds in (request.seconds, *range(below, FEWEST_SECONDS - 1, -1))
    ]
    suited = (timing for timing in paces if all(suits(stints, timing) for stints in conditions.values()))
    return next(suited, paces[0])


def find_stints(game: Game, plays: Plays) -> Iterator[Stint]:
    """Skips any match whose recorded observations the rules do not reproduce."""
    done = 0
    for script in scripts(game, plays):
        logged = Plays(plays.table.slice(done, len(script.inputs)), plays.spec).array("obs", game.spec)
        done += len(script.inputs)
        yield from _list_stints(game, script, *_replay(game, script, logged))


def _replay(game: Game, script: Script, logged: np.ndarray) -> tuple[Bools, Bools, Bools]:
    """Who is to move and whether the game is on, by [steps, matches], and which matches are as recorded."""
    state, moving, playing = script.start(), [], []
    is_true = np.ones(len(state), bool)
    for step in range(script.lengths.max()):
        moving.append(game.to_move(state))
        playing.append(state["phase"] == PLAYING if _has_phases(game) else np.ones(len(state), bool))
        if step % STEPS_BETWEEN_CHECKS == 0:
            rows = script.rows(step)
            is_true &= ~(
                find_differing(logged[rows], game.observe(state)).any(axis=2) & (rows != NO_ROW)
            ).any(1)
        game.step(state, script.actions(step))
    return np.array(moving), np.array(playing), is_true


def _has_phases(game: Game) -> bool:
    return isinstance(game, RealTimeGame) and "phase" in (game.layout.names or ())


def _list_stints(
    game: Game, script: Script, moving: Bools, playing: Bools, is_true: Bools
) -> Iterator[Stint]:
    inputs = script.inputs
    every = np.array([script.rows(step) for step in range(len(moving))])
    acted = inputs.own_decisions
    if game.idle is not None:
        acted = acted & (inputs.array("act") != game.spec.encode("act", game.idle)).any(axis=1)
    stood_in = inputs.table.select(pl.col("by").is_not_null() if "by" in inputs.table else pl.lit(False))
    stand_ins = np.broadcast_to(stood_in.to_series().to_numpy(), len(inputs))
    seated = inputs.table.select(
        "seat", "player", "kind", match=inputs.episode_index, who=inputs.player_index
    )
    for seat, player, kind, number, who in seated.unique(
        ["match", "seat", "who"], keep="first", maintain_order=True
    ).iter_rows():
        if not is_true[number]:
            continue
        match, span = script.matches[number], slice(script.lengths[number])
        rows, asked = every[span, number, seat], moving[span, number, seat]
        has_row = rows != NO_ROW
        present = ~(has_row & (stand_ins[rows] | (inputs.player_index[rows] != who)))
        # Where a game waits for its players, a seat that is not to move is only waiting for its turn.
        present &= asked if game.tick_seconds else True
        live = playing[span, number] & (~asked | (has_row & inputs.own_decisions[rows]))
        setup = ", ".join(f"{name} {value}" for name, value in match.setup.items())
        yield Stint(match.episode, seat, player, kind, setup, present, live, live & has_row & acted[rows])

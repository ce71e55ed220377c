"""One recorded match, at any of its moments. Moment `n` is the match as it stood before its `n`th step."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from playalike.core.arrays import Records, runs
from playalike.core.errors import InputError
from playalike.core.event_log import EVENT_LOG
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.core.spec import Role
from playalike.shapes import Picture
from playalike.sim.card import card
from playalike.sim.film import seated
from playalike.sim.logged import find_differing
from playalike.sim.replay import NO_ROW, scripts

STEPS_BETWEEN_COPIES = 32
UNTIMED_SECONDS = 0.5
MOST_FIELDS = 200
"""The most fields of each role that are shown."""


class Reel:
    def __init__(self, plays: Plays, episode: str, game: Game | None) -> None:
        self.plays, self.episode = plays.filter(pl.col("episode") == episode), episode
        table, self._game, self.caveat = self.plays.table, game, ""
        seated = table.unique("seat", keep="first", maintain_order=True).sort("seat")
        self.seats: list[dict[str, Any]] = seated.select("seat", "player", "kind").to_dicts()
        self._bounds, self._copies = runs(table["step"].to_numpy()), list[Records]()
        self.steps = table["step"].to_numpy()[self._bounds[:-1]]
        if game is not None:
            try:
                self._run_through(game)
            except InputError as error:
                self._game, self.caveat = None, f"There is no picture: {error}"

    def __len__(self) -> int:
        """A match with a picture has a last moment that shows how it ended."""
        return len(self.steps) + self.has_picture

    @property
    def has_picture(self) -> bool:
        return self._game is not None

    @cached_property
    def tick_seconds(self) -> float | None:
        """The game's tick, or the mean gap between the log's times if that is steady."""
        if self._game is not None:
            return self._game.tick_seconds
        times = self.plays.table.get_column("time", default=pl.Series(dtype=pl.Float64)).drop_nulls()
        gaps = np.diff(np.unique(times.to_numpy()))
        return float(gaps.mean()) if len(gaps) and gaps.std() < gaps.mean() / 2 else None

    @property
    def step_seconds(self) -> float:
        """How long a step is shown."""
        return self.tick_seconds or UNTIMED_SECONDS

    @property
    def names(self) -> list[str]:
        """The players' names, in the order of the picture's seats."""
        if self._game is None:
            return [seat["player"] for seat in self.seats]
        return seated(self._script.inputs, self.episode, len(self._game.spec.seats))

    def step(self, moment: int) -> int | None:
        return int(self.steps[moment]) if moment < len(self.steps) else None

    def seconds(self, moment: int) -> float | None:
        """A moment's time, from the log or else from the game's tick."""
        rows, table = self.rows(moment), self.plays.table
        logged: float | None = table["time"][rows[0]] if rows and "time" in table else None
        return moment * self.tick_seconds if logged is None and self.tick_seconds else logged

    def caption(self, number: int) -> str:
        """A seat's player, with its number if they fill several."""
        name = next((seat["player"] for seat in self.seats if seat["seat"] == number), None)
        namesakes = sum(seat["player"] == name for seat in self.seats)
        return str(name) if namesakes == 1 else f"{name or 'seat'} {number}"

    def between(self, first: int | None, last: int | None) -> range:
        """The moments from one step to another, or from the start, or to the end."""
        start = 0 if first is None else np.searchsorted(self.steps, first)
        stop = len(self) if last is None else np.searchsorted(self.steps, last, side="right")
        return range(start, stop) if start < len(self.steps) else range(0)

    def rows(self, moment: int) -> range:
        """The table's rows for the decisions made at a moment."""
        return range(*self._bounds[moment : moment + 2]) if moment < len(self.steps) else range(0)

    def decisions(self, moment: int) -> list[dict[str, Any]]:
        span, spec = self.rows(moment), self.plays.spec
        roles: tuple[Role, ...] = ("obs", "act", "after")
        return [
            {role: {name: row[f"{role}.{name}"] for name in spec.names(role)[:MOST_FIELDS]} for role in roles}
            | {key: row.get(key) for key in ("seat", "reward", "by", EVENT_LOG)}
            for row in self.plays.table.slice(span.start, len(span)).fill_nan(None).iter_rows(named=True)
        ]

    def pictures(self, moments: range) -> Iterator[Picture]:
        """Without the game, they are cards of what was seen and done."""
        if self._game is None:
            yield from map(self._card, moments)
            return
        ticks = np.append(self.steps, self.steps[-1] + 1)[moments] - self.steps[0]
        for place, tick in enumerate(ticks.tolist()):
            if not place:
                done = tick - tick % STEPS_BETWEEN_COPIES
                state = self._copies[tick // STEPS_BETWEEN_COPIES].copy()
            for step in range(done, tick):
                self._game.step(state, self._script.actions(step))
            done = tick
            yield self._game.picture(state[0])

    def _card(self, moment: int) -> Picture:
        numbers = [seat["seat"] for seat in self.seats]
        values = {numbers.index(row["seat"]): row["act"] | row["obs"] for row in self.decisions(moment)}
        return card(
            f"step {self.steps[moment]}", {place: values.get(place, {}) for place in range(len(numbers))}
        )

    def _run_through(self, game: Game) -> None:
        """A picture is shown only if the rules give the very observations that were recorded."""
        (self._script,) = scripts(game, self.plays)
        state, script = self._script.start(), self._script
        recorded = self.plays.array("obs", game.spec)
        for step in range(script.lengths[0]):
            if step % STEPS_BETWEEN_COPIES == 0:
                self._copies.append(state.copy())
                rows = script.rows(step)[0]
                seen, logged = game.observe(state)[0][rows != NO_ROW], recorded[rows[rows != NO_ROW]]
                if find_differing(logged, seen).any():
                    raise InputError(
                        f"by step {self.steps[0] + step}, the rules of {game.name} do not give what was "
                        "recorded. The log may be of another version of them, or of part of a match."
                    )
            game.step(state, script.actions(step))
        self._copies.append(state)

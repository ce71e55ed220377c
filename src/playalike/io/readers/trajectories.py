"""Plays as engines and learning libraries take them: one agent an episode, and nothing but numbers."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from playalike.core.arrays import Floats, runs
from playalike.core.errors import InputError, Note, counted, listing
from playalike.core.event_log import EVENT_LOG
from playalike.core.plays import Plays
from playalike.core.spec import Choice, Field, Sensor
from playalike.io.codes import branch, codes
from playalike.io.readers.parquet import IMAGE_PREFIX
from playalike.io.readers.solo import credit_rewards

_BEYOND_FIELDS = ("setup.", "after.", "legal.", IMAGE_PREFIX, "reward", "time", "round", "team", EVENT_LOG)


class Trajectories:
    """The players' own decisions, seat after seat. Every array has a row for each."""

    def __init__(self, plays: Plays) -> None:
        self.plays, spec = plays, plays.spec
        order, _ = plays.stints
        seats = plays.table["seat"].to_numpy()
        stints = runs(plays.episode_index[order], seats[order], plays.player_index[order])
        self._stint = np.arange(len(stints) - 1).repeat(np.diff(stints))
        self._order, self._kept = order, plays.own_decisions[order]
        self.rows = order[self._kept]
        """Their places in the table."""
        if not len(self.rows):
            raise InputError("No row has a player's own input for every control. Save these as Parquet.")
        self.episodes = [slice(*ends) for ends in pairwise(runs(self._stint[self._kept]).tolist())]

        sensed = {name for sensor in spec.sensors for name in sensor.observations}
        rest = [name for name in spec.names("obs") if name not in sensed]
        self.sensors = {sensor: sensor.observations for sensor in spec.sensors}
        """Those of the recording and one for all other observations, each with its fields."""
        if rest:
            self.sensors[Sensor("others" if spec.sensors else "obs", (len(rest),))] = rest
        self.fields = [name for names in self.sensors.values() for name in names]
        self._seen = dict(zip(spec.names("obs"), plays.array("obs")[self.rows].T, strict=True))
        self._done = dict(zip(spec.names("act"), plays.array("act")[self.rows].T, strict=True))
        self.numbers = [control for control in spec.controls if not isinstance(control, Choice)]
        self.choices = [control for control in spec.controls if isinstance(control, Choice)]

    def observations(self, names: Sequence[str]) -> Floats:
        """What is not known is 0 or, for a choice, a number that none of its values has."""
        fields = {item.name: item for item in self.plays.spec.observations}
        columns = np.zeros((len(names), len(self.rows)), np.float32)
        for column, name in zip(columns, names, strict=True):
            if isinstance(item := fields.get(name), Choice):
                numbers = np.append(codes(item), min(codes(item).min(), 0) - 1)
                column[:] = numbers[np.nan_to_num(self._seen[name], nan=-1).astype(int)]
            elif item:
                column[:] = np.nan_to_num(self._seen[name])
        return np.ascontiguousarray(columns.T)

    def actions(self, controls: Sequence[Field]) -> Floats:
        columns = np.zeros((len(controls), len(self.rows)), np.float32)
        for column, control in zip(columns, controls, strict=True):
            done = np.nan_to_num(self._done[control.name])
            column[:] = branch(control)[done.astype(int)] if isinstance(control, Choice) else done
        return np.ascontiguousarray(columns.T)

    def rewards(self, column: str = "reward") -> Floats:
        """Those of rows that are left out still count towards their episode."""
        if column not in self.plays.table:
            return np.zeros(len(self.rows))
        rewards = self.plays.table[column].cast(pl.Float64, strict=False).to_numpy()[self._order]
        return credit_rewards(np.nan_to_num(rewards, posinf=0, neginf=0), self._stint, self._kept)

    def notes(self, what: str, holds: Collection[str] = ()) -> Iterator[Note]:
        """What is lost in `what`. Beside observations and actions, it `holds` columns that start so."""
        plays = self.plays
        if left_out := len(plays) - len(self.rows):
            message = f"Left out {counted(left_out, 'row')} with no input or with a stand-in's."
            yield Note("unwritten-rows", message)
        if unknown := [name for name, column in self._seen.items() if np.isnan(column).any()]:
            message = f"Unknown values are written as 0, or as -1 for a choice, in {listing(unknown, 6)}."
            yield Note("filled-values", message)
        if len(self.episodes) > len(plays.episodes):
            message = f"Each seat is an episode of its own, which makes {len(self.episodes):,}."
            yield Note("split-seats", message)
        lost = ["the players' names"] if len(plays.players) > 1 and "player" not in holds else []
        lost += [
            column.name
            for column in plays.table
            if column.name.startswith(_BEYOND_FIELDS) and not column.name.startswith(tuple(holds))
            if column.count()
        ]
        if lost:
            yield Note(
                "unwritten-columns", f"{what} has no place for {listing(lost)}. Parquet keeps everything."
            )

    def legend(self, controls: Sequence[Field]) -> Iterator[Note]:
        """The meaning of the arrays, for plays that did not come in them."""
        if self.plays.spec.sensors and len(self.sensors) == len(self.plays.spec.sensors):
            return
        fields = {item.name: item for item in self.plays.spec.observations}
        seen = [fields[name] for name in self.fields if name in fields]
        observations = listing((caption(item, is_control=False) for item in seen), 24) or "none"
        actions = listing((caption(control) for control in controls), 24)
        yield Note("array-layout", f"The actions are, in order: {actions}. The observations: {observations}.")


def caption(item: Field, is_control: bool = True) -> str:
    """Its name, and the number for each value unless they are the same."""
    if not isinstance(item, Choice):
        return item.name
    numbers = (branch(item) if is_control else codes(item)).tolist()
    if numbers == list(item.values):
        return item.name
    return f"{item.name} ({listing(f'{n:g} {value}' for n, value in zip(numbers, item.values, strict=True))})"

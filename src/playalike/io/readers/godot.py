"""Godot RL Agents demonstrations: a JSON list of episodes, each a list of observations and one of actions."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from playalike._util.files import replacing
from playalike.core.arrays import Floats
from playalike.core.errors import InputError, Note, counted, listing
from playalike.core.plays import Plays
from playalike.core.spec import Choice, Field, Sensor, Spec
from playalike.io import limits
from playalike.io.codes import LONGEST_BRANCH
from playalike.io.errors import check_salvage
from playalike.io.options import LogOptions
from playalike.io.readers import solo
from playalike.io.readers.trajectories import Trajectories
from playalike.io.sheet import Format, Sheet

MOST_OBSERVATIONS = 10_000_000
LONGEST_ROW = 256 * 1024

# The file is one line, and a JSON parser would make an object of each number before anything is checked.
_START = rb"(?:\xef\xbb\xbf)?\s*+\["
_OPEN, _CLOSE, _END = (re.compile(rb"\s*+" + mark) for mark in (rb",?\s*+\[", rb"\]", rb"\]\s*+\Z"))
_ROW = re.compile(rb"\s*+,?\s*+(?:\[([^\[\]]{0,%d}+)\]|([-\w.+]{1,64}+)(?=\s*+[,\]]))" % LONGEST_ROW)
_WORDS = {b"true": b"1", b"false": b"0", b"null": b"nan"}
_WORD = re.compile(b"|".join(_WORDS))


class _DamageError(Exception):
    """Says what is wrong with an episode."""


@dataclass
class _Rows:
    """Lists of numbers of one length, end to end."""

    what: str
    width: int | None = None
    numbers: "array[float]" = field(default_factory=lambda: array("d"))
    count: int = 0
    fractional: set[int] = field(default_factory=set)
    """The places where a number was ever written with a point or a sign."""

    def add(self, text: bytes, watch_fractions: bool) -> None:
        items = _WORD.sub(lambda word: _WORDS[word[0]], text).split(b",") if text.strip() else []
        if len(items) > limits.COLUMNS:
            raise _DamageError(f"an {self.what} has more than the limit of {limits.COLUMNS:,} numbers")
        if self.count == MOST_OBSERVATIONS:
            raise _DamageError(f"there are more than the limit of {MOST_OBSERVATIONS:,} {self.what}s")
        self.width = len(items) if self.width is None else self.width
        if len(items) != self.width:
            raise _DamageError(
                f"an {self.what} has {counted(len(items), 'number')}, and the first {self.width:,}"
            )
        try:
            self.numbers.fromlist(list(map(float, items)))
        except ValueError:
            raise _DamageError(f"an {self.what} holds something other than numbers") from None
        if watch_fractions:
            self.fractional.update(place for place, item in enumerate(items) if not item.strip().isdigit())
        self.count += 1

    def table(self) -> Floats:
        return np.frombuffer(self.numbers).reshape(self.count, self.width or 0)


class _Parser:
    def __init__(self, content: bytes) -> None:
        self._content, self.place = content, 0
        self.observations, self.actions = _Rows("observation"), _Rows("action")

    def episodes(self) -> Iterator[range]:
        """For each, the observations that have an action."""
        self._expect(re.compile(_START))
        while not _END.match(self._content, self.place):
            first = self.observations.count
            self._expect(_OPEN)
            seen, done = self._list(self.observations), self._list(self.actions)
            self._expect(_CLOSE)
            if seen - done not in (0, 1):
                raise _DamageError(f"it has {counted(seen, 'observation')} for {counted(done, 'action')}")
            yield range(first, first + done)

    def _list(self, rows: _Rows) -> int:
        before = rows.count
        self._expect(_OPEN)
        while row := _ROW.match(self._content, self.place):
            rows.add(row[1] or row[2] or b"", watch_fractions=rows is self.actions)
            self.place = row.end()
        self._expect(_CLOSE)
        return rows.count - before

    def _expect(self, mark: re.Pattern[bytes]) -> None:
        if found := mark.match(self._content, self.place):
            self.place = found.end()
        elif self._content.find(b"]", self.place) < 0:
            raise _DamageError("the file is cut short there")
        else:
            raise _DamageError("it is not two lists of flat lists of numbers, or one of those is too long")


def _read(name: str, content: bytes, options: LogOptions) -> list[Sheet]:
    if content.count(b"[") > 2 * MOST_OBSERVATIONS:
        raise InputError(
            f"{name} has more than the limit of {MOST_OBSERVATIONS:,} observations. Make shorter recordings."
        )
    parser, episodes, notes = _Parser(content), list[range](), []
    try:
        episodes.extend(parser.episodes())
    except _DamageError as damage:
        cause = f"{name}, episode {len(episodes) + 1:,}, byte {parser.place:,}: {damage}."
        check_salvage(cause, "Copy or record the file again", len(episodes), "episode", options.salvage)
        notes.append(Note("salvaged", f"{cause} Read the {counted(len(episodes), 'episode')} before it."))
    lengths = np.array(list(map(len, episodes)), int)
    if not lengths.sum() or not parser.actions.width:
        raise InputError(
            f"{name} holds no actions. Godot keeps only finished episodes: play one to its end, "
            "then close the game's window."
        )
    limits.check_shape(name, lengths.sum(), (parser.observations.width or 0) + parser.actions.width)

    sensor = Sensor("obs", (parser.observations.width or 0,))
    answered = np.concatenate([np.arange(episode.start, episode.stop) for episode in episodes])
    seen = solo.number_columns("obs", sensor.observations, parser.observations.table()[answered])
    names = [f"action.{place}" for place in range(parser.actions.width)]
    done = solo.number_columns("act", names, parser.actions.table()[: len(answered)])
    controls = [
        _infer_control(column, place in parser.actions.fractional) for place, column in enumerate(done)
    ]
    table = solo.make_keys(solo.stem(name), np.arange(len(lengths)).repeat(lengths)).with_columns(
        *seen, *done
    )
    spec = Spec(tuple(controls), tuple(map(solo.number_field, seen)), sensors=(sensor,))
    sheet = Sheet(name, table, unit="action", notes=notes, spec=spec, assumes_choices=True)
    return [solo.finish_sheet(sheet, options)]


def _infer_control(column: pl.Series, is_fractional: bool) -> Field:
    """Discrete actions count from 0. Buttons are commonly recorded as continuous actions of -1 and 1."""
    number = solo.number_field(column)
    if is_fractional or number.high >= LONGEST_BRANCH:
        return number
    return Choice(number.name, tuple(range(max(int(number.high), 1) + 1)))


def _write(plays: Plays, path: Path) -> list[Note]:
    runs, controls = Trajectories(plays), plays.spec.controls
    seen = _as_lists(list(map(pl.Series, runs.observations(runs.fields).T)), len(runs.rows))
    columns = zip(controls, runs.actions(controls).T, strict=True)
    done = _as_lists(
        [pl.Series(a.astype(int) if isinstance(c, Choice) else a) for c, a in columns], len(runs.rows)
    )
    with replacing(path) as scratch, scratch.open("w", encoding="ascii") as file:
        for episode in runs.episodes:
            # What was seen after the last action is not known, so the last observation is repeated.
            observations = ",".join([*seen[episode], seen[episode.stop - 1]])
            actions = ",".join(done[episode])
            file.write(f"{',' if episode.start else '['}[[{observations}],[{actions}]]")
        file.write("]\n")
    notes = [*runs.legend(controls), *runs.notes("A Godot demonstration")]
    if wide := [c.name for c in runs.numbers if np.abs(runs.actions([c])).max() > 1]:
        message = (
            f"Godot's continuous actions run from -1 to 1. Written unscaled, though wider: {listing(wide)}."
        )
        notes.append(Note("wide-actions", message))
    return notes


def _as_lists(columns: list[pl.Series], rows: int) -> pl.Series:
    """Each row as JSON. Polars gives a float32 its shortest digits, and always a point."""
    if not columns:
        return pl.repeat("[]", rows, eager=True)
    return pl.select(pl.format("[{}]", pl.concat_str(columns, separator=","))).to_series()


def _recognises(start: bytes) -> bool:
    return re.match(_START + rb"\s*\[\s*\[\s*\[\s*[-\d\]ntf]", start) is not None


GODOT = Format((".godot.json",), _read, _recognises, _write)

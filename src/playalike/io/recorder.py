"""Records decisions from the user's own game loop."""

import json
import math
import secrets
from collections.abc import Mapping
from datetime import datetime
from enum import Enum
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Self

from playalike._util.places import local
from playalike.core.errors import InputError, unknown
from playalike.core.plays import KINDS, Plays
from playalike.core.spec import ROLES, Spec
from playalike.io.options import LogOptions
from playalike.io.readers.item_lists import outline
from playalike.io.readers.journal import SUFFIX, Journal, journal_of
from playalike.io.reading import read_plays
from playalike.io.writing import check_writable, write

MOST_FIELDS = 1024


class Recording:
    """A journal, and the log that it becomes. No earlier recording is ever written over."""

    def __init__(self, out: Path, spec: Spec | None = None, game: str | None = None) -> None:
        local(out, "a recording is written to a local disk as it is played")
        stem = "".join(letter if letter.isalnum() else "_" for letter in game or "plays")
        self.named, self.prefix = out, f"{stem}-"
        self.name = f"{self.prefix}{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
        """Unlike that of any other recording."""
        self.path = check_writable(out, f"{self.name}.parquet")
        self.journal = Journal(journal_of(self.path), spec, game)
        for path in (self.path, self.journal.path):
            if path.exists():
                raise InputError(
                    f"{path} already holds a recording, which could not be made again. "
                    "Choose another name, or name a folder: each recording adds a file to it."
                )

    def companions(self) -> list[Path]:
        """This recording so far and, if it is in a folder of recordings, the others of the same game."""
        if self.path == self.named:
            return [] if self.journal.is_blank else [self.journal.path]
        files = (path for end in ("", SUFFIX) for path in self.named.glob(f"{self.prefix}*.parquet{end}"))
        # A process that was killed as it closed its recording leaves both the log and the journal.
        return sorted(path for path in files if path.suffix != SUFFIX or not path.with_suffix("").exists())

    def close(self) -> Plays | None:
        """None if nothing was recorded. If this fails, the journal stays."""
        if self.journal.is_blank:
            return None
        self.journal.close()
        if not self.journal.path.exists():
            raise InputError(
                f"{self.journal.path} has been moved. Wherever it is, it holds the whole recording."
            )
        plays = read_plays(self.journal.path, LogOptions())
        if self.path.exists():  # Another recording has taken the name since.
            self.path = self.path.with_name(f"{self.name}.parquet")
        write(plays, self.path, overwrite=True)
        self.journal.path.unlink()
        return plays


class Recorder:
    """Turns a game loop into a log. Each decision is on disk as soon as it is added.

    Args:
        out: A folder, to which it adds a file; or a new .parquet, .csv or .jsonl file.
        spec: The game's fields, where they should not be inferred from the values.
    """

    def __init__(self, out: str | PathLike[str], spec: Spec | None = None) -> None:
        self._recording, self._is_closed = Recording(Path(out), spec), False
        self._seats: dict[str, dict[str, int]] = {}
        self._steps: dict[tuple[str, int], int] = {}
        self._is_text: dict[str, bool] = {}
        self.plays: Plays | None = None
        """What was recorded, once the recorder is closed."""

    @property
    def path(self) -> Path:
        return self._recording.path

    def add(
        self,
        player: object,
        action: Any,
        observation: Any = None,
        *,
        episode: object = None,
        step: int | None = None,
        seat: int | None = None,
        kind: str = "unknown",
        reward: float | None = None,
        after: Mapping[str, Any] | None = None,
        legal: Mapping[str, Any] | None = None,
        setup: Mapping[str, Any] | None = None,
        time: float | None = None,
        round: int | None = None,
        team: str | None = None,
        by: str | None = None,
    ) -> None:
        """One decision: a row of the flat table, whose columns the arguments are named after.

        Without `episode`, the recording is one match. Without `seat`, players are seated as they first act.
        Without `step`, each seat's decisions are counted, which suits players who all act at every step.
        """
        if self._is_closed:
            raise InputError("This recorder is closed. Make a new one.")
        if kind not in KINDS:
            raise unknown("kind of player", kind, KINDS)
        action, observation = _as_mapping(action, "action"), _as_mapping(observation, "observation")
        if not action:
            raise InputError(
                'An action is needed: a dict of controls, such as {"move": "left"}, or one value.'
            )
        for name, fields in (("after", after), ("legal", legal), ("setup", setup)):
            if fields is not None and not isinstance(fields, Mapping):
                raise InputError(f'"{name}" is a dict of fields by name, not {fields!r}.')
        for name, whole in (("step", step), ("seat", seat), ("round", round)):
            if whole is not None and not isinstance(whole, Integral):
                raise InputError(f'"{name}" must be a whole number, not {whole!r}.')
        reward, time = (
            None if x is None else _to_float(x, n) for n, x in (("reward", reward), ("time", time))
        )
        episode = self._recording.name if episode is None else str(episode)
        seats = self._seats.setdefault(episode, {})
        seat = seats.get(str(player), max(seats.values(), default=-1) + 1) if seat is None else seat
        last = self._steps.get((episode, seat))
        step = (0 if last is None else last + 1) if step is None else step
        if last is not None and step <= last:
            raise InputError(
                f'Episode "{episode}": seat {seat} has already decided at step {last}, so step {step} cannot '
                "follow. Give each match its own episode."
            )
        row = {"episode": episode, "step": step, "seat": seat, "player": str(player), "kind": kind}
        row |= {"reward": reward, "time": time, "round": round, "team": team, "by": by}
        row |= {"setup": setup, "obs": observation, "legal": legal, "act": action, "after": after}
        given = {name: _to_json(value, name) for name, value in row.items() if value is not None}
        self._check_fields({role: given.get(role) for role in ROLES})
        seats[str(player)], self._steps[episode, seat] = seat, step
        self._recording.journal.write(f"{json.dumps(given)}\n".encode())

    def close(self) -> Plays | None:
        """Write the log, and give its plays: None if nothing was added."""
        if not self._is_closed:
            self.plays, self._is_closed = self._recording.close(), True
        return self.plays

    def _check_fields(self, fields: dict[str, Any]) -> None:
        """What the log could not hold is refused now, and not when the session is over."""
        is_text = {
            name: isinstance(value, str) for name, value in outline(fields).items() if value is not None
        }
        if len(self._is_text.keys() | is_text) > MOST_FIELDS:
            raise InputError(
                f"A recording can have {MOST_FIELDS:,} fields. Record a few numbers that sum up the rest."
            )
        if changed := [name for name, kind in is_text.items() if self._is_text.get(name, kind) != kind]:
            raise InputError(
                f'"{changed[0]}" has been both text and a number. Keep to one, with None for unknown.'
            )
        self._is_text |= is_text

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _as_mapping(value: Any, name: str) -> Any:
    return value if value is None or isinstance(value, Mapping) else {name: value}


def _to_float(value: Any, name: str) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise InputError(f'"{name}" must be a number, not {value!r}.') from None


def _to_json(value: Any, name: str) -> Any:
    """Convert NumPy's values, tuples, sets and enums to what JSON can hold."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(key): _to_json(item, f"{name}.{key}") for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset | range):
        return [_to_json(item, name) for item in value]
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if value is None or isinstance(value, str | int | float):
        return value
    raise InputError(
        f'"{name}" is a {type(value).__name__}. Record numbers, text, or lists and dicts of them.'
    )

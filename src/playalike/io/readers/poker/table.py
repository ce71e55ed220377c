"""The hands of many files as one table."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from pokerkit import HandHistory

from playalike._util.parallel import parallel_map
from playalike._util.progress import stage
from playalike.core.errors import InputError, Note, counted
from playalike.io.options import LogOptions
from playalike.io.readers.poker.betting import play_hand
from playalike.io.readers.poker.notation import BadHandError, parse_hand, split_hands
from playalike.io.readers.text import decode
from playalike.io.sheet import File, Sheet
from playalike.io.sources.compression import strip_suffix

_ROWS_AT_ONCE = 10_000
_BYTES_IN_A_BATCH = 250_000
_NUMBER = re.compile(r"[0-9]+")


def read_hands(files: Sequence[File], options: LogOptions) -> Sheet:
    name = files[0].name if len(files) == 1 else _find_shared_folder(files)
    hands, batches = _Hands(options), _split_batches(files)
    with stage("Reading poker hands") if len(batches) > 1 else nullcontext(None) as report:
        for more in parallel_map(partial(_read, options), batches, report=report):
            hands.extend(more)
    table = hands.table(name)
    text = frozenset(column.name for column in table if column.dtype == pl.String)
    return Sheet(
        name,
        table,
        unit="decision",
        text_columns=text,
        notes=hands.notes(),
        counts={"hands": len(hands.titles)},
    )


def _split_batches(files: Sequence[File]) -> list[list[tuple[File, str]]]:
    """The files with their titles."""
    batches, size = defaultdict(list), 0
    for file, title in zip(files, _name_files(files), strict=True):
        batches[size // _BYTES_IN_A_BATCH].append((file, title))
        size += len(file.content)
    return list(batches.values())


def _read(options: LogOptions, batch: list[tuple[File, str]]) -> "_Hands":
    hands = _Hands(options)
    for file, title in batch:
        hands.add(file, title)
    hands.pack()
    return hands


class _Hands:
    def __init__(self, options: LogOptions) -> None:
        self.titles: list[str] = []
        self._may_skip, self._encoding = options.skips_bad_rows, options.encoding
        self._parts: list[pl.DataFrame] = []
        self._rows: list[dict[str, Any]] = []
        self._skipped: list[str] = []
        self._unnamed: list[str] = []
        self._unrecorded: list[str] = []
        self._encodings: list[Note] = []

    def add(self, file: File, title: str) -> None:
        try:
            text, notes = decode(*file, self._encoding)
        except InputError as error:
            if not self._may_skip:
                raise
            self._skipped.append(str(error))
            return
        self._encodings += notes
        for passage in split_hands(text):
            place = f"{file.name}, hand [{passage.heading}]" if passage.heading else file.name
            try:
                self._rows += self._rows_of(parse_hand(passage), place)
                self.titles.append(f"{title}/{passage.heading}" if passage.heading else title)
            except BadHandError as error:
                if not self._may_skip:
                    raise InputError(
                        f"{place}: {error}\nFix the hand, or skip such hands with --skip-bad-rows."
                    ) from None
                self._skipped.append(f"{place}: {error}")
            if len(self._rows) >= _ROWS_AT_ONCE:
                self.pack()

    def extend(self, more: "_Hands") -> None:
        self._parts += [part.with_columns(pl.col("episode") + len(self.titles)) for part in more._parts]
        self.titles += more.titles
        self._skipped += more._skipped
        self._unnamed += more._unnamed
        self._unrecorded += more._unrecorded
        self._encodings += more._encodings

    def table(self, name: str) -> pl.DataFrame:
        if not self._parts:
            why = f"Every hand is bad, as in {self._skipped[0]}" if self._skipped and not self.titles else ""
            raise InputError(
                why or f"{name} has no fold, call or raise. Check that the hands were saved whole."
            )
        table = pl.concat(self._parts, how="diagonal_relaxed")
        table = table.with_columns(episode=pl.Series(_pad_numbers(self.titles)).gather(table["episode"]))
        return table.select(column for column in table if column.count())

    def notes(self) -> list[Note]:
        kinds = (
            ("skipped-hands", self._skipped, "Skipped {hands}, such as {first}"),
            (
                "unnamed-players",
                self._unnamed,
                "Players with no name are called p1, p2 and so on in {hands}, such as {first}.",
            ),
            (
                "unrecorded-moves",
                self._unrecorded,
                "Folds or checks are missing from {hands}, such as {first}. They are not learnt from.",
            ),
        )
        return self._encodings[:1] + [
            Note(code, message.format(hands=counted(len(places), "hand"), first=places[0]))
            for code, places, message in kinds
            if places
        ]

    def _rows_of(self, hand: HandHistory, place: str) -> list[dict[str, Any]]:
        result = play_hand(hand)
        names = hand.players or [""] * len(hand.starting_stacks)
        self._unnamed += [] if all(names) else [place]
        self._unrecorded += [] if all(decision.is_recorded for decision in result.decisions) else [place]
        steps = [(step, decision) for step, decision in enumerate(result.decisions) if decision.is_recorded]
        last_steps = {decision.seat: step for step, decision in steps}
        return [
            {
                "episode": len(self.titles),
                "step": step,
                "seat": decision.seat,
                "player": names[decision.seat] or f"p{decision.seat + 1}",
                "act.move": decision.move,
                "act.raise_size": decision.size,
                "legal.move": decision.legal,
                "reward": result.winnings[decision.seat] if step == last_steps[decision.seat] else 0.0,
                **{f"obs.{name}": value for name, value in decision.seen.items()},
            }
            for step, decision in steps
        ]

    def pack(self) -> None:
        if self._rows:
            self._parts.append(pl.DataFrame(self._rows, infer_schema_length=None))
            self._rows = []


def _find_shared_folder(files: Sequence[File]) -> str:
    folder = Path(os.path.commonpath([Path(file.name).absolute().parent for file in files]))
    return str(folder.relative_to(Path.cwd()) if Path.cwd() in folder.parents else folder)


def _name_files(files: Sequence[File]) -> list[str]:
    """Each file's name without its endings, and with as much of its path as is not shared."""
    folder = Path(_find_shared_folder(files)).absolute()
    paths = [Path(strip_suffix(file.name)).absolute().relative_to(folder) for file in files]
    return [(path.parent / path.stem).as_posix() for path in paths]


def _pad_numbers(titles: Sequence[str]) -> list[str]:
    """Episodes sort as text, so each number gets zeros in front. Titles that are alike are told apart."""
    widths: dict[int, int] = {}
    for title in titles:
        for index, number in enumerate(_NUMBER.findall(title)):
            widths[index] = max(widths.get(index, 0), len(number))
    times, names = Counter[str](), []
    for title in titles:
        first, *rest = _NUMBER.split(title)
        numbers = (number.zfill(widths[index]) for index, number in enumerate(_NUMBER.findall(title)))
        name = first + "".join(number + text for number, text in zip(numbers, rest, strict=True))
        times[name] += 1
        names.append(name if times[name] == 1 else f"{name} ({times[name]})")
    return names

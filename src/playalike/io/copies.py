"""Skips the files in a folder that `convert` made of others there, whose play would count twice.

CSV has no place to say where it came from, and files get moved, so a copy is recognised by its play.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import polars as pl

from playalike._util.outputs import opens_with
from playalike.core.errors import InputError, Note, listing
from playalike.core.plays import Plays
from playalike.core.streamed import StreamedPlays, scan
from playalike.io import cells
from playalike.io.loading.finding import Finder
from playalike.io.loading.sheets import load_into
from playalike.io.options import LogOptions
from playalike.io.readers import parquet
from playalike.io.streaming.pipeline import build_or_stream
from playalike.io.streaming.spilling import SpillingSheets

SOURCES = "playalike.sources"
"""The key of the metadata that `convert` gives a Parquet file."""
is_flat_text = opens_with(rb'"episode"[,\t]"step"[,\t]"seat"[,\t]|\{"episode":"[^\n]*?","step":-?\d+,"seat":')
_TELLING_DECISIONS = 32
"""Shorter episodes may be alike by chance, and so must have the same name too."""
_PSEUDONYM = r"^player-[0-9a-f]{12}$"


def skip_copies(finder: Finder, options: LogOptions) -> None:
    """This reads the files an extra time, so it is done only in a folder that has several formats."""
    forms = defaultdict[str | None, list[Path]](list)
    for path, _, is_named, _ in finder.split():
        forms[path.suffix if not is_named and _may_be_copy(path) else None].append(path)
    if len(forms) < 2:
        return
    options, copies = replace(options, pseudonymise=False), list[Path]()
    with ExitStack() as stack:

        def read(paths: Sequence[Path], options: LogOptions) -> list[_DigestedLog]:
            return stack.enter_context(_open_log(finder.narrow(paths), options))

        known = read(forms.pop(None, []), options)
        suspects = sorted(forms.values(), key=lambda paths: min(path.stat().st_mtime for path in paths))
        known = known or read(suspects.pop(0), LogOptions())
        for paths in suspects:
            together = read(paths, LogOptions())
            # Most often they are other play, and need not be read one by one.
            if not together or any(log.find(together[0]).any() for log in known):
                for path in paths:
                    with _open_log(finder.narrow([path]), LogOptions()) as own:
                        copies += [path] * any(log.find(each).all() for each in own for log in known)
                together = read([path for path in paths if path not in copies], LogOptions())
            known += together
    if copies:
        names = listing(finder.drop(copies), 6)
        finder.notes.append(Note("skipped-copies", f"Passed over {names}, whose play is in other files too."))


def _may_be_copy(path: Path) -> bool:
    if path.suffix.lower() == ".parquet":
        return SOURCES in (parquet.read_own_metadata(path) or ())
    return is_flat_text(path)


@contextmanager
def _open_log(finder: Finder, options: LogOptions) -> Iterator[list["_DigestedLog"]]:
    """Read the finder's files as one log. The list is empty if they cannot be read."""
    logs = []
    with closing(SpillingSheets()) as found:
        with suppress(InputError):
            load_into(found, finder, [], options, None)
            logs.append(_DigestedLog(build_or_stream(found, options, None)))
        yield logs


class _DigestedLog:
    def __init__(self, plays: Plays | StreamedPlays) -> None:
        self.plays, self.schema = plays, scan(plays).collect_schema()
        self.digest = cache(self._digest)

    def find(self, other: "_DigestedLog") -> pl.Series:
        """Whether each of the other's episodes is one of these, or the start of one that has grown since."""
        controls = other.plays.spec.columns("act")
        if not set(controls) <= set(self.schema):
            return pl.Series([False])
        shared = [name for name in ("player", *other.plays.spec.columns("obs")) if name in self.schema]
        if pl.Series(other.plays.players).str.contains(_PSEUDONYM).any():
            # Any word may have been a name.
            shared = [name for name in shared if other.schema[name].is_numeric()]
        columns = ("step", *controls, *shared)
        return (
            other.digest(columns).filter("is_last")["digest"].is_in(self.digest(columns)["digest"].implode())
        )

    def _digest(self, columns: tuple[str, ...]) -> pl.DataFrame:
        """For each row, a digest of its episode so far."""
        is_early = pl.int_range(pl.len()).over("episode") < _TELLING_DECISIONS
        name, digests = pl.when(is_early).then(pl.col("episode").cast(pl.String)), []
        for part in [self.plays] if isinstance(self.plays, Plays) else self.plays:
            values = pl.DataFrame([cells.as_text(part.table[column]) for column in columns])
            digests.append(
                part.table.select("episode", row=values.hash_rows() // 2**32).select(
                    digest=pl.struct(pl.col("row").cum_sum().over("episode"), name).hash(),
                    is_last=pl.col("episode").is_last_distinct(),
                )
            )
        return pl.concat(digests)

"""Decides whether a log may be written over, by the rule in `_util.outputs`.

A recording looks like any log that we wrote. So a log is replaced only if the new one has its play too, or if
its bots can play it again.
"""

import filecmp
import glob
import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

import polars as pl

from playalike._util.files import staging
from playalike._util.outputs import Claim, Output, is_same, opens_with, refusal, resolved
from playalike._util.places import Place, format_place, is_url
from playalike._util.remote import fetched, uploading
from playalike.core.errors import InputError
from playalike.core.streamed import scan
from playalike.io.copies import SOURCES, is_flat_text
from playalike.io.errors import NoDecisionsError
from playalike.io.options import LogOptions
from playalike.io.readers import minari, parquet
from playalike.io.readers.journal import journal_of
from playalike.io.readers.minari.metadata import DATA, METADATA, OWN_KEY
from playalike.io.readers.provenance import PROVENANCE
from playalike.io.readers.unity import UNITY
from playalike.io.reading import open_plays
from playalike.io.sheet import Format

_OWN_FORMS: dict[Format | None, Callable[[Path], bool]] = {
    None: lambda file: is_flat_text(file) or parquet.read_own_metadata(file) is not None,
    UNITY: opens_with(rb".{0,32}\(playalike\)"),
    PROVENANCE: opens_with(rb'<\?xml version="1.0" encoding="UTF-8"\?>\n<provenancedata>\n<vertices>\n'),
    minari.MINARI: opens_with(rb'.*"%b":' % OWN_KEY.encode()),
}
"""None is the flat table. Other formats bear no mark of ours, so their play alone decides."""
_INPUT = "is one of the logs to be read, and would be lost"


class Destination:
    """A place to write a log to. Make it before any long work, since it checks what it can at once.

    Args:
        format: None for the flat table.
        logs: Those that the command reads.
        converts: Whether the log is made of these alone. Its Parquet file says so, and can be made again.
    """

    def __init__(
        self,
        path: Path,
        format: Format | None,
        overwrite: bool = False,
        logs: Sequence[Place] = (),
        converts: bool = False,
    ) -> None:
        self.path, self.format = path, format
        others = sorted({str(resolved(log)) for log in logs if not is_same(log, self._file(path))})
        digest = hashlib.sha256(repr(others).encode()).hexdigest()
        self.metadata = {SOURCES: digest} if converts else {}
        _check_apart(self._file(path), logs)
        if logs and not others and not overwrite:
            raise refusal(path, _INPUT)
        if not overwrite and not is_url(path) and path.name and journal_of(path).exists():
            raise refusal(
                path, f"is being recorded, or its recording was not closed ({journal_of(path).name})"
            )
        own = Output("a log", _OWN_FORMS.get(format, lambda _: True))
        files = {self._file(path): Output("a log", lambda _: True), self._file(path, METADATA): own}
        self._claim = Claim({} if overwrite else files)
        self.reading = self._claim.reading

    def check_no_people(self) -> None:
        """Where only bots are to play, the flat table shows beforehand whether anything would be lost."""
        if self._claim.earlier and self.format is None:
            with fetched(self.path) as old:
                self._check_kept(old, None)

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """A local path of the same name. What is written to it is the log, if the block ends well."""
        with (staging if self._claim.earlier else uploading)(self.path) as path:
            yield path
            if self._claim.earlier:
                with fetched(self.path) as old:
                    self._check_kept(self._file(old), self._file(path))

    def _file(self, path: Path, name: str = DATA) -> Path:
        return path / "data" / name if self.format is minari.MINARI else path

    def _check_kept(self, old: Path, new: Path | None) -> None:
        is_input = self._claim.is_met
        if not old.exists() or (new and filecmp.cmp(old, new, shallow=False)):
            return
        with suppress(InputError):
            if (not is_input and self._is_made_again(old)) or _is_kept(old, new, is_input):
                return
        raise refusal(self.path, _INPUT if is_input else "holds other play, which would be lost")

    def _is_made_again(self, old: Path) -> bool:
        if not self.metadata or parquet.read_own_metadata(old) is None:
            return False
        with old.open("rb") as file:
            return self.metadata.items() <= pl.read_parquet_metadata(file).items()


def _is_kept(old: Path, new: Path | None, with_bots: bool) -> bool:
    """Whether the new log has the old one's columns, and each decision that could not be played again."""
    try:
        earlier = open_plays(old, LogOptions())
    except NoDecisionsError:
        return not with_bots
    if any(note.code == "unused-columns" for note in earlier.notes):
        return False  # Somebody has added to it.
    rows = scan(earlier)
    columns = rows.collect_schema().names()
    if "setup.seed" in columns and not with_bots:
        rows = rows.filter(~pl.col("kind").is_in(["bot", "simulated"]))
    if rows.head(1).collect().is_empty():
        return True
    if new is None or not {*columns} <= {*scan(later := open_plays(new, LogOptions())).collect_schema()}:
        return False
    # A column of whole numbers may have gained a fraction since.
    acts = (pl.col(name).cast(pl.String).str.strip_suffix(".0") for name in earlier.spec.columns("act"))
    key = pl.struct("episode", "step", "player", *acts).hash().alias("key")
    return rows.select(key).join(scan(later).select(key), on="key", how="anti").collect().is_empty()


def _check_apart(file: Path, logs: Sequence[Place]) -> None:
    for log in logs:
        if _would_be_found(file, log):
            raise InputError(
                f"{format_place(file)} would lie among the logs in {format_place(log)}, "
                "and be read as one of them. Choose a place outside them."
            )


def _would_be_found(file: Path, log: Place) -> bool:
    """Whether reading this folder or glob would pick the file up."""
    parts = Path(log).parts
    plain = parts if resolved(log).exists() else [*takewhile(lambda part: not glob.has_magic(part), parts)]
    root, path = resolved(Path(*plain)), resolved(file.parent) / file.name
    if root not in path.parents or any(part[0] == "." for part in path.relative_to(root).parts):
        return False
    if len(plain) == len(parts):
        return True
    from fsspec.utils import glob_translate

    inner, pattern = path.relative_to(root), glob_translate("/".join(parts[len(plain) :]))
    return any(re.match(pattern, each.as_posix()) for each in (inner, *inner.parents[:-1]))

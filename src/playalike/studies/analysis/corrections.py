"""The file in which a researcher corrects the automatic themes. What they typed outlives every analysis."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path

import polars as pl

from playalike._util.files import write_text
from playalike.core.errors import InputError, Note, counted, tell
from playalike.io.names import fold_name, match_names
from playalike.studies.analysis.themes import ReasonKey, Rules, list_reasons, make_theme_finder, tag_reasons
from playalike.studies.answers import Answers
from playalike.studies.tables.grid import Grid, load_sheets
from playalike.studies.tables.writing import csv_text

FILE_NAME = "themes.csv"
COLUMNS = (*ReasonKey._fields, "automatic", "corrected")
NO_THEME = "none"
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)

FileRow = Mapping[str, str | None]
"""A row of the file, with any columns that the researcher added."""


def assign_themes(answers: Answers, rules: Rules, path: Path | None) -> pl.DataFrame | None:
    """The table of `tagged`, with the corrections in the file at `path`, which is then brought up to date.

    None where there are no reasons. Give it every judge's answers: the rows of others leave the file.
    """
    if answers.design != "pairwise":
        return None
    said = [ReasonKey(*row) for row in list_reasons(answers).select(ReasonKey._fields).iter_rows()]
    kept: dict[ReasonKey, FileRow] = {}
    if path is not None and (said or path.exists()):
        rows, added = _read(path) if path.exists() else ([], [])
        kept = _match_rows(rows, said)
        _check_losses(path, rows, kept, said)
        _write(path, said, kept, added, rules)
    typed = {reason: row["corrected"] for reason, row in kept.items() if row["corrected"]}
    names = _theme_names((name for cell in typed.values() for name in _split_names(cell)), rules, path)
    corrections = {
        reason: list(dict.fromkeys(names[name] for name in _split_names(cell)))
        for reason, cell in typed.items()
    }
    return tag_reasons(answers, rules, corrections) if said else None


def _read(path: Path) -> tuple[list[FileRow], list[str]]:
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder.")
        sheet = load_sheets(path)[0]
        sources = {name: hit[0] for name in COLUMNS if (hit := match_names(name, sheet.table.columns))}
        for name in COLUMNS:
            if name not in sources and name != "automatic":
                raise InputError(f'{path} has no column "{name}".')
        added = [name for name in sheet.table.columns if name not in sources.values()]
        added = [name for name in added if sheet.table[name].replace("", None).count()]
        return list(Grid.of(sheet, sources | {name: name for name in added}).table.to_dicts()), added
    except InputError as error:
        raise InputError(
            f"{error}\nIt may hold corrections, so it was left as it is. Mend it, or move it to start afresh."
        ) from None


def _match_rows(rows: Sequence[FileRow], said: Sequence[ReasonKey]) -> dict[ReasonKey, FileRow]:
    """A spreadsheet turns 007 into 7 and 1/2 into a date, and may lose letters, so looser keys follow."""
    found: dict[ReasonKey, FileRow] = {}
    left = [(ReasonKey(row["judge"], row["trial"], row["reason"] or ""), row) for row in rows]
    keys: list[Callable[[ReasonKey], Hashable]] = [
        lambda one: one,
        lambda one: (one.judge, one.reason),
        lambda one: (_digits(one.judge), _digits(one.trial), re.sub("[^A-Za-z]", "", one.reason)),
        lambda one: (_digits(one.judge), _digits(one.trial)),
    ]
    for key in keys:
        # Another study may number its judges alike, so numbers alone count only once some text has matched.
        if key is keys[-1] and not found:
            break
        candidates = defaultdict(set)
        for one in set(said) - found.keys():
            candidates[key(one)].add(one)
        unmatched = []
        for written, row in left:
            if len(fitting := candidates[key(written)]) != 1:
                unmatched.append((written, row))
            elif (one := next(iter(fitting))) not in found or row["corrected"]:
                found[one] = row
        left = unmatched
    return found


def _digits(name: str | None) -> str | float | None:
    """As much of a name as is left once a spreadsheet has taken it for a number."""
    try:
        number = float(name.replace(",", ".")) if name and _NUMBER.fullmatch(name) else None
    except ValueError:
        return name
    return name if number is None else number if abs(number) < 1e11 else float(f"{number:.2e}")


def _check_losses(
    path: Path, rows: Sequence[FileRow], kept: Mapping[ReasonKey, FileRow], said: Sequence[ReasonKey]
) -> None:
    placed = {id(row) for row in kept.values()}
    lost = sum(bool(row["corrected"]) and id(row) not in placed for row in rows)
    corrections = counted(lost, "correction")
    if lost and said and not kept:
        raise InputError(
            f"{path} holds {corrections} to other answers than these. Move it, or write the report elsewhere."
        )
    if lost:
        message = f"{path}: dropped {corrections} to reasons that are no longer among the answers."
        tell([Note("dropped-corrections", message)])


def _write(
    path: Path, said: Sequence[ReasonKey], kept: Mapping[ReasonKey, FileRow], added: list[str], rules: Rules
) -> None:
    themes_of, theirs = make_theme_finder(rules), ["corrected", *added]
    rows = [
        (*one, "; ".join(themes_of(one.reason)) or NO_THEME, *map(kept.get(one, {}).get, theirs))
        for one in dict.fromkeys(said)
    ]
    text = csv_text(pl.DataFrame(rows, dict.fromkeys((*COLUMNS, *added), pl.String), orient="row"))
    # A spreadsheet that has the file open may lock it, and would only complain of a change.
    if not path.exists() or path.read_bytes() != text.encode():
        write_text(path, text)


def _split_names(cell: str) -> list[str]:
    names = (" ".join(name.split()) for name in re.split(r"[;,\n]", cell))
    return [name for name in names if name and name.casefold() != NO_THEME]


def _theme_names(typed: Iterable[str], rules: Rules, path: Path | None) -> dict[str, str]:
    """The theme that each typed name means. One that the rules lack is a new theme."""
    known, names = {fold_name(theme): theme for theme in rules}, {}
    for name in dict.fromkeys(typed):
        if fold_name(name) not in known and (
            close := get_close_matches(fold_name(name), known, 1, cutoff=0.8)
        ):
            message = f'{path}: "{name}" counts as a theme of its own. Did you mean "{known[close[0]]}"?'
            tell([Note("likely-typo", message)])
        names[name] = known.setdefault(fold_name(name), name)
    return names

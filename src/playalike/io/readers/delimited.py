"""CSV and its kin. Polars parses it; this finds the table in the file, and the line of each row."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache, partial

import polars as pl

from playalike.core.errors import InputError, Note, counted, listing
from playalike.io import limits
from playalike.io.cells import unescape_formulas
from playalike.io.errors import NotALogError
from playalike.io.options import LogOptions
from playalike.io.readers.frames import check_distinct
from playalike.io.readers.headers import SAMPLE_ROWS, find_header
from playalike.io.readers.text import Decoder, check_line_lengths, count_bytes
from playalike.io.sheet import Fault, Format, Sheet

SEPARATORS = ",;\t|"
_INSIDE_QUOTES = r'(?:[^"]|"")*'
_VECTOR = r"\w*\([-+\d.eE ]+(?:,[-+\d.eE ]+)+\)"
"""Engines print one as (0.5, 1.0), and a logger that joins its values with commas does not quote it."""
_COMMENT = r"^(?:# |//|```)"
_SAMPLE_BYTES, _WIDEST_CHECKED = 256 * 1024, 200


@dataclass(frozen=True)
class Dialect:
    """What a file's first lines say about all of its rows."""

    separator: str
    names: list[str]
    width: int
    """Of a usual row, which may have empty cells after the last name."""
    header_lines: int
    quotes_names: bool
    is_spaced: bool
    """Whether runs of spaces stand for tabs."""
    notes: list[Note]


def _read(name: str, content: bytes, options: LogOptions) -> list[Sheet]:
    text = (decoder := Decoder(name, options.encoding)).to_utf8(content)
    sheet = read_rows(name, text, find_dialect(name, text))
    return [replace(sheet, notes=[*decoder.notes, *sheet.notes])]


def find_dialect(name: str, text: bytes) -> Dialect:
    check_line_lengths(name, text)
    lines = text[: text.find(b"\n", _SAMPLE_BYTES) + 1 or None].split(b"\n", SAMPLE_ROWS)
    # The rest is only needed where a quoted cell runs on into it.
    lines = lines if b"".join(lines[:SAMPLE_ROWS]).count(b'"') % 2 else lines[:SAMPLE_ROWS]
    if stated := re.fullmatch(rb'"?sep=([,;\t|])"?\s*', lines[0], re.IGNORECASE):
        lines[0] = b""
    sample = b"\n".join(lines)
    marks = [stated[1].decode()] if stated else [mark for mark in SEPARATORS if mark.encode() in sample]
    if is_spaced := not marks and _is_spaced(lines):
        sample, marks = _to_tabs(sample), ["\t"]
    splits = {mark: _find_records(sample, mark).head(SAMPLE_ROWS) for mark in marks or ","}
    separator = max(splits, key=lambda mark: _find_usual_width(splits[mark]))
    records = splits[separator].filter("is_whole")
    _check_is_table(name, splits[separator])
    widest = records.select(pl.max("cells")).item() or 1
    limits.check_shape(name, 0, widest)
    grid = zip(_parse_records(records, separator, widest).rows(), records["cells"], strict=True)
    names, first_row, notes = find_header(name, [row[:cells] for row, cells in grid])
    check_distinct(name, names)
    above = records.head(first_row).tail(1).rows(named=True)
    return Dialect(
        separator,
        names,
        max(_find_usual_width(records.slice(first_row))[1], len(names)),
        sum(row["line"] + row["record"].count("\n") for row in above),
        any(row["record"].startswith('"') for row in above),
        is_spaced,
        notes,
    )


def read_rows(name: str, text: bytes, dialect: Dialect, first_line: int = 1) -> Sheet:
    """Parse a whole file, or a piece of one that begins on `first_line`."""
    skipped = max(dialect.header_lines - first_line + 1, 0)
    check_line_lengths(name, text, first_line)
    text = _to_tabs(text) if dialect.is_spaced else text
    breaks = count_bytes(text, b"\n")
    limits.check_shape(name, breaks, len(dialect.names))
    if sound := _parse_regular(text, dialect, skipped, breaks):
        sheet = Sheet(name, *sound, "line")
    else:
        sheet = _parse_around_faults(name, text, dialect, skipped, first_line - 1)
    if b'"' in text and not dialect.quotes_names:
        sheet = _drop_swallowed_rows(sheet, dialect, first_line - 1)
    assert sheet.lines is not None
    table = sheet.table.select(unescape_formulas(pl.all())) if b"'" in text else sheet.table
    table.columns = dialect.names
    return replace(
        sheet,
        table=table,
        lines=sheet.lines + (first_line - 1),
        text_columns=_find_quoted_columns(table, sheet.lines, text, dialect),
        decimal="comma" if dialect.separator == ";" else None,
        notes=[*sheet.notes, *dialect.notes],
    )


def _parse(text: bytes, separator: str, width: int, skipped: int, is_tidy: bool) -> pl.DataFrame:
    return pl.read_csv(
        text,
        has_header=False,
        separator=separator,
        skip_lines=skipped,
        schema={str(index): pl.String for index in range(width)},
        truncate_ragged_lines=is_tidy,
    )


def _parse_regular(
    text: bytes, dialect: Dialect, skipped: int, breaks: int
) -> tuple[pl.DataFrame, pl.Series] | None:
    """The fast path: return the rows and their lines if all are equally wide, and otherwise None."""
    separator, width, has_quotes = dialect.separator, dialect.width, b'"' in text
    if (breaks - skipped) * (width - 1) > len(text):
        return None  # Mostly short lines, which Polars would pad to the full width.
    try:
        table = _parse(text, separator, width, skipped, is_tidy=False)
    except pl.exceptions.PolarsError:
        return None
    spare = table.columns[len(dialect.names) :]
    if any(table[column].count() for column in spare):
        return None
    if has_quotes and b' "' in text and any(column.str.contains('^ +"').any() for column in table):
        return None

    def count_in_cells(mark: str) -> pl.Series:
        return table.select(pl.sum_horizontal(pl.all().str.count_matches(mark, literal=True))).to_series()

    lines = pl.int_range(skipped + 1, skipped + 1 + table.height, dtype=pl.UInt32, eager=True)
    if extra := breaks + (not text.endswith(b"\n")) - skipped - table.height:
        if (within := count_in_cells("\n")).sum() != extra:
            return None
        lines += within.cum_sum() - within
    if table[:, -1].has_nulls():
        # Polars pads a short row in silence, but the file then has too few separators.
        is_filled = table.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        if not is_filled.all():
            if width > 1 and b"\n" + separator.encode() * (width - 1) in text:
                return None
            table, lines = table.filter(is_filled), lines.filter(is_filled)
        above = re.match(rb"(?:[^\n]*+\n){%d}" % skipped, text)
        found = count_bytes(text, separator.encode()) - (above[0].count(separator.encode()) if above else 0)
        if found != table.height * (width - 1) + (count_in_cells(separator).sum() if has_quotes else 0):
            return None
    return table.drop(spare), lines


def _parse_around_faults(name: str, text: bytes, dialect: Dialect, skipped: int, lines_before: int) -> Sheet:
    """Polars cannot say which row is bad, so those are found first, and it is given the rest."""
    separator, width = dialect.separator, len(dialect.names)
    records = _find_records(text, separator).filter(pl.col("line") > skipped)
    fits = pl.col("is_whole") & (pl.col("cells") >= width) & (pl.col("filled") <= width)
    misfits = records.remove(fits).with_columns(pl.col("line") + lines_before)
    is_comment = pl.col("record").str.contains(_COMMENT)
    comments, misfits = misfits.filter(is_comment)["line"], misfits.remove(is_comment)
    describe = cache(partial(_describe_misfit, width, separator))
    faults = list(map(Fault, misfits["line"], map(describe, misfits["cells"], misfits["is_whole"])))
    remark = Note("comments", f"{name}: passed over the comments on line {listing(comments.head(6), 5)}.")
    records = records.filter(fits)
    try:
        table = _parse_records(records, separator, width)
    except pl.exceptions.PolarsError:
        raise InputError(f'{name} has quotes (") in the middle of cells. Export it again as CSV.') from None
    return Sheet(name, table, records["line"], "line", faults=faults, notes=[remark] if len(comments) else [])


def _find_records(text: bytes, separator: str) -> pl.DataFrame:
    """Each `record` that is not blank, with its first `line` and its number of `cells`.

    One that `is_whole` has its quotes in order. The first `filled` cells hold all of its values.
    """
    mark, record = re.escape(separator), pl.col("record")
    bare = rf'[^"{mark}\n]*'
    cell = rf'(?: *"{_INSIDE_QUOTES}" *|{bare}| *[^" {mark}\n]{bare}(?:"{bare}"{bare})+)'
    whole, is_whole = rf"{cell}(?:{mark}{cell})*", pl.lit(True)
    if b'"' in text and re.search(rf'(?m)(?:^|{mark}) *"'.encode(), text):
        content = pl.Series([text + b"\n"]).cast(pl.String)
        records = content.str.extract_all(rf"{whole}\r?\n|[^\n]*\n").explode().to_frame("record")
        spans = record.str.count_matches("\n", literal=True)
        records = records.select(record.str.strip_chars_end("\r\n"), line=spans.cum_sum() - spans + 1)
        is_whole = record.str.contains(f"^{whole}$")
    else:
        records = pl.read_lines(text or b"\n", name="record", row_index_name="line", row_index_offset=1)
        # No cell is quoted, so a quote is a letter like any other, as in 5".
        escaped = record.str.replace_all('"', '""', literal=True)
        quoted = escaped.str.replace_all(rf'[^{mark}]*"[^{mark}]*', '"$0"')
        records = records.with_columns(quoted if b'"' in text else record)
    records = records.filter(record.str.contains(rf"[^\s{mark}\x00\x1a]")).with_columns(is_whole=is_whole)
    vector = f'|(?<vector>{_VECTOR}[^,"]*)' if separator == "," else ""
    enclosed = rf'(^|{mark}) *(?:"({_INSIDE_QUOTES})" *{vector})'
    outline = record
    if b'"' in text or b"(" in text:
        records = records.with_columns(record.str.replace_all(enclosed, '${1}"${2}${vector}"'))
        outline = record.str.replace_all(enclosed, "${1}x")
    return records.with_columns(outline=outline).select(
        "record",
        "line",
        "is_whole",
        cells=pl.col("outline").str.count_matches(separator, literal=True) + 1,
        filled=pl.col("outline")
        .str.strip_chars_end(f"{separator} ")
        .str.count_matches(separator, literal=True)
        + 1,
    )


def _parse_records(records: pl.DataFrame, separator: str, width: int) -> pl.DataFrame:
    first = separator.join("x" * width)  # Polars takes the width from the first row.
    text = pl.concat([pl.Series([first]), records["record"]]).str.join("\n").cast(pl.Binary).item()
    return _parse(text + b"\n", separator, width, 0, is_tidy=True).slice(1)


def _is_spaced(lines: list[bytes]) -> bool:
    """Whether spaces separate the cells, as NumPy saves a table: equally many words a line, many numbers."""
    rows = [line.split() for line in lines if line.strip() and not line.startswith(b"#")]
    numbers = sum(bool(re.fullmatch(rb"[-+.\deE]+", word)) for word in rows[-1]) if rows else 0
    return len(set(map(len, rows))) == 1 and len(rows[0]) > 1 and numbers > 0 and 3 * numbers >= len(rows[0])


def _to_tabs(text: bytes) -> bytes:
    return re.sub(rb"(?<!#) +", b"\t", re.sub(rb"(?m)^ +", b"", text))


def _drop_swallowed_rows(sheet: Sheet, dialect: Dialect, lines_before: int) -> Sheet:
    """A logger that escapes nothing may open a quote in one row's chat and close it many rows later."""
    assert sheet.lines is not None
    mark = re.escape(dialect.separator)
    row = rf"(?:[^{mark}\n]*{mark}){{{dialect.width - 1}}}[^{mark}\n]*\n"
    if not 2 < dialect.width <= _WIDEST_CHECKED:
        return sheet
    if sheet.lines.is_empty() or (
        (sheet.lines.diff().fill_null(1) == 1).all()
        and not any("\n" in (cell or "") for cell in sheet.table.row(-1))
    ):
        return sheet
    has_rows = sheet.table.select(
        pl.any_horizontal(pl.all().str.contains(rf"\n{row}").fill_null(False))
    ).to_series()
    cause = 'a quote (") opens here, and takes in the rows below it as text.'
    faults = [Fault(line + lines_before, cause) for line in sheet.lines.filter(has_rows)]
    table, lines = sheet.table.filter(~has_rows), sheet.lines.filter(~has_rows)
    return (
        replace(sheet, table=table, lines=lines, faults=sorted([*sheet.faults, *faults])) if faults else sheet
    )


def _find_usual_width(records: pl.DataFrame) -> tuple[int, int]:
    """How many lines are in records with the commonest number of cells above one, and that number."""
    widths = Counter[int]()
    for record, cells in zip(records["record"], records["cells"], strict=True):
        widths[cells] += record.count("\n") + 1
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))


def _check_is_table(name: str, records: pl.DataFrame) -> None:
    """Refuse prose, which has many spaces, and a different number of commas on each line."""
    spaces = records.select(pl.col("record").str.count_matches(r"\w \w").median()).item() or 0
    if spaces >= 2 and 2 * _find_usual_width(records)[0] < records.height:
        raise NotALogError(
            f"{name} is text, but not a table: no comma, semicolon, tab or bar cuts its lines alike. "
            "Export the play as CSV or JSON Lines, with a row for each decision."
        )


def _describe_misfit(columns: int, separator: str, cells: int, is_whole: bool) -> str:
    if not is_whole:
        return 'a quote (") is not closed where its cell ends.'
    cause = f"the row has {counted(cells, 'cell')}, but the header has {columns}."
    if cells > columns and separator == ",":
        return f"{cause} A value with a comma in it, such as 0,5, needs quotes."
    return cause


def _find_quoted_columns(
    table: pl.DataFrame, lines: pl.Series, text: bytes, dialect: Dialect
) -> frozenset[str]:
    """The text columns of a file that quotes all its text and none of its numbers, as we and R do."""
    if not dialect.quotes_names:
        return frozenset()
    mark = re.escape(dialect.separator)
    cell = re.compile(rf'(?:^|{mark}) *("{_INSIDE_QUOTES}"|[^{mark}]*)')
    filled = table.select(pl.all().ne("").fill_null(False))
    firsts = {index: lines[column.arg_max() or 0] for index, column in enumerate(filled) if column.any()}
    texts = pl.read_lines(text, n_rows=max(firsts.values(), default=1)).to_series()
    rows = {line: cell.findall(f" {texts[line - 1]}") for line in set(firsts.values())}
    quoted = {
        table.columns[index]
        for index, line in firsts.items()
        if index >= len(rows[line]) or rows[line][index].startswith('"')
    }
    return frozenset(quoted if len(quoted) < len(firsts) else ())


DELIMITED = Format((".csv", ".tsv", ".tab"), _read)

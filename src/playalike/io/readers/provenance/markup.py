"""Reads and writes graphs as PinGU's XML. At most one vertex or edge is held as XML while reading."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import polars as pl

from playalike._util.files import replacing
from playalike.core.errors import InputError, Note, counted
from playalike.io import limits
from playalike.io.cells import quote
from playalike.io.errors import NotALogError
from playalike.io.readers.provenance.graph import ATTRIBUTE_TAGS, EDGE_TAGS, ROOT, VERTEX_TAGS, Graph

# A parser turns a plain carriage return into a line feed.
ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-F]{4})")
_SPELT_OUT = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")
_LINES_AT_ONCE = 10_000
RECORD_BYTES = 4 * 1024**2
"""The most from the end of one vertex or edge to the end of the next, which bounds any text or tag."""
_CHUNK_BYTES = 1024**2
_LISTS = ("vertices", "edges")
_ESCAPES = str.maketrans(ESCAPES)
_ENDED_EARLY = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_PARTIAL_CHAR,
        expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    )
}


def escape(text: str) -> str:
    """Escape the characters that XML cannot hold as .NET does, such as `_x001B_`."""
    return _FORBIDDEN.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def unescape(text: str) -> str:
    return _SPELT_OUT.sub(lambda found: chr(int(found[1], 16)), text)


def write_graphs(graphs: Iterable[Graph], path: Path) -> list[Note]:
    """As one graph, so no two may share an id. Only one's vertices are held at a time."""
    edges: list[pl.DataFrame] = []
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n<{ROOT}>\n<vertices>\n')
        for graph in graphs:
            file.writelines(_format_vertices(graph))
            edges += graph.edges.iter_slices(_LINES_AT_ONCE)
        file.write("</vertices>\n<edges>\n")
        file.writelines(_format_lines(part, _format_element("edge", EDGE_TAGS)) for part in edges)
        file.write(f"</edges>\n</{ROOT}>\n")
    if path.stat().st_size <= limits.FILE_BYTES:
        return []
    message = f"{path.name} is too large for playalike to read. Write fewer matches, or less with --state."
    return [Note("too-large", message)]


def _format_vertices(graph: Graph) -> Iterator[str]:
    for vertices in graph.vertices.iter_slices(_LINES_AT_ONCE):
        own = graph.attributes.join(vertices, on="vertex", how="semi", maintain_order="left")
        marked_up = own.select("vertex", attributes=_format_element("attribute", ATTRIBUTE_TAGS))
        lists = marked_up.group_by("vertex").agg(pl.col("attributes").str.join(""))
        attributes = pl.format("<attributes>{}</attributes>", pl.col("attributes").fill_null(""))
        whole = vertices.join(lists, on="vertex", how="left", maintain_order="left")
        yield _format_lines(whole, _format_element("vertex", VERTEX_TAGS, attributes))


def _format_element(tag: str, tags: Mapping[str, str], *more: pl.Expr) -> pl.Expr:
    """Every tag is written, even if empty, since Prov Viewer stops at a missing one."""
    children = (
        pl.format(f"<{inner}>{{}}</{inner}>", pl.col(column).fill_null("").str.replace_many(ESCAPES))
        for column, inner in tags.items()
    )
    return pl.concat_str(pl.lit(f"<{tag}>"), *children, *more, "rest", pl.lit(f"</{tag}>"), ignore_nulls=True)


def _format_lines(table: pl.DataFrame, element: pl.Expr) -> str:
    return "\n".join([*table.select(element).to_series(), ""])


def parse(name: str, content: bytes, salvage: bool = False) -> tuple[Graph, list[Note]]:
    reader, notes = _Reader(name), []
    try:
        reader.read(content)
    except expat.ExpatError as error:
        cause = (
            "the file is cut short"
            if error.code in _ENDED_EARLY
            else f"the XML is damaged ({expat.ErrorString(error.code)})"
        )
        place, whole = f"{name}, line {error.lineno:,}", counted(reader.vertices.count, "vertex", "vertices")
        if not reader.vertices.count:
            raise InputError(f"{place}: {cause}, before any whole vertex. Save or copy it again.") from None
        if not salvage:
            way_out = f"Copy it again, or read the {whole} before that with --salvage."
            raise InputError(f"{place}: {cause}. {way_out}") from None
        edges = counted(reader.edges.count, "edge")
        notes.append(Note("salvaged", f"{place}: {cause}. Read the {whole} and {edges} before that."))
    graph = reader.graph()
    _check_ids(name, graph)
    return graph, notes


class _Table:
    """Rows that move from Python's objects, which are several times larger, into columns."""

    def __init__(self, tags: Mapping[str, str], *numbers: str) -> None:
        self._schema = dict.fromkeys(numbers, pl.UInt32()) | dict.fromkeys((*tags, "rest"), pl.String())
        self._parts = [pl.DataFrame(schema=self._schema)]
        self._packed = 0
        self.rows: list[tuple[Any, ...]] = []

    @property
    def count(self) -> int:
        return self._packed + len(self.rows)

    def pack(self) -> None:
        if self.rows:
            columns = map(list, zip(*self.rows, strict=True))
            self._parts.append(pl.DataFrame(dict(zip(self._schema, columns, strict=True)), self._schema))
            self._packed, self.rows = self.count, []

    def whole(self) -> pl.DataFrame:
        self.pack()
        return pl.concat(self._parts)


class _Reader:
    def __init__(self, name: str) -> None:
        self.vertices, self.edges = _Table(VERTEX_TAGS, "vertex", "line"), _Table(EDGE_TAGS)
        self._attributes = _Table(ATTRIBUTE_TAGS, "vertex")
        self._name, self._builder, self._open = name, TreeBuilder(), list[Element]()
        self._line, self._last_record_end, self._points_forwards = 0, 0, False
        self._parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = self._refuse_doctype
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._builder.data

    def read(self, content: bytes) -> None:
        for start in range(0, len(content) or 1, _CHUNK_BYTES):
            if start - self._last_record_end > RECORD_BYTES:
                raise InputError(
                    f"{self._place}: a vertex, an edge or the text between them is longer than the limit of "
                    f"{RECORD_BYTES // 1024**2} MB. Leave such values out of the log."
                )
            self._feed(content[start : start + _CHUNK_BYTES], start + _CHUNK_BYTES >= len(content))
            for table in (self.vertices, self.edges, self._attributes):
                table.pack()

    def graph(self) -> Graph:
        vertices = self.vertices.whole().with_columns(pl.col("id", "type").str.strip_chars())
        edges = self.edges.whole().with_columns(pl.col("id", "source", "target").str.strip_chars())
        if self._points_forwards:
            edges = edges.with_columns(source="target", target="source")
        return Graph(vertices, self._attributes.whole(), edges)

    @property
    def _place(self) -> str:
        return f"{self._name}, line {self._parser.CurrentLineNumber:,}"

    def _feed(self, chunk: bytes, is_last: bool) -> None:
        try:
            self._parser.Parse(chunk, is_last)
        except InputError:
            raise
        except (LookupError, ValueError):
            raise InputError(
                f"{self._name} declares an encoding that cannot be read. Save it as UTF-8."
            ) from None

    def _refuse_doctype(self, root: str, *_: object) -> None:
        refusal = InputError if root == ROOT else NotALogError
        raise refusal(
            f"{self._place}: a DOCTYPE is refused, since its entities could fill the memory or read other "
            "files. PinGU writes none; remove it."
        )

    def _start(self, tag: str, _: object) -> None:
        depth = len(self._open)
        if depth <= 2:
            self._line = self._parser.CurrentLineNumber if tag == "vertex" else self._line
            if not depth and tag != ROOT:
                raise NotALogError(
                    f"{self._name} is XML but not provenance: its root is {quote(tag)}, not {ROOT}. "
                    "Export it as CSV or JSON."
                )
        elif depth >= limits.NESTING:
            raise limits.too_deep_error(self._place)
        self._open.append(self._builder.start(tag, {}))

    def _end(self, tag: str) -> None:
        element = self._builder.end(tag)
        self._open.pop()
        depth = len(self._open)
        if depth == 1 or (depth == 2 and self._open[1].tag in _LISTS):
            self._keep(element)
            del self._open[-1][:]

    def _keep(self, element: Element) -> None:
        if element.tag == "vertex":
            self._keep_vertex(element)
        elif element.tag == "edge":
            self._keep_edge(element)
        elif element.tag == "edgesRightToLeft":
            self._points_forwards = (element.text or "").strip().lower() == "false"
        if element.tag in ("vertex", "edge"):
            self._last_record_end = self._parser.CurrentByteIndex

    def _keep_edge(self, element: Element) -> None:
        if element.find("sourceID") is None and element.find("targetID") is None:
            raise InputError(f"{self._place}: this edge has no sourceID and no targetID. Remove it.")
        self.edges.rows.append(_read_fields(element, EDGE_TAGS))

    def _keep_vertex(self, element: Element) -> None:
        number = self.vertices.count
        fields = _read_fields(element, VERTEX_TAGS, "attributes", "attribute")
        if not fields[0].strip():
            raise InputError(f"{self._name}, line {self._line:,}: this vertex has no ID. Give it one.")
        self.vertices.rows.append((number, self._line, *fields))
        for attribute in element.findall("attribute") + element.findall("attributes/attribute"):
            # Most of a file is these, so they do not go through `_read_fields`.
            rest = _dump_rest(attribute, ATTRIBUTE_TAGS) if len(attribute) > 2 else None
            self._attributes.rows.append(
                (number, attribute.findtext("name", ""), attribute.findtext("value", ""), rest)
            )


def _read_fields(element: Element, tags: Mapping[str, str], *kept_apart: str) -> tuple[Any, ...]:
    texts = [element.findtext(tag, "") for tag in tags.values()]
    return *texts, _dump_rest(element, {*tags.values(), *kept_apart})


def _dump_rest(element: Element, known: Container[str]) -> str | None:
    return "".join([_dump_element(child) for child in element if child.tag not in known]) or None


def _dump_element(element: Element) -> str:
    inner = "".join(map(_dump_element, element)) if len(element) else (element.text or "").translate(_ESCAPES)
    return f"<{element.tag}>{inner}</{element.tag}>"


def _check_ids(name: str, graph: Graph) -> None:
    if (repeats := graph.vertices.filter(~pl.col("id").is_first_distinct())).height:
        line, repeated = repeats.select("line", "id").row(0)
        raise InputError(
            f"{name}, line {line:,}: a second vertex has the ID {quote(repeated)}, so edges cannot tell "
            "them apart. To join several graphs, use: playalike convert A.xml B.xml -o all.xml"
        )

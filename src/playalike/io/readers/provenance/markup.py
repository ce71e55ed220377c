"""Graphs as the XML that PinGU writes, a line for each vertex and edge."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import polars as pl

from playalike._util.files import replacing
from playalike.core.errors import Note
from playalike.io import limits
from playalike.io.readers.provenance.graph import ATTRIBUTE_TAGS, EDGE_TAGS, ROOT, VERTEX_TAGS, Graph

# A parser turns a plain carriage return into a line feed.
ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-F]{4})")
_SPELT_OUT = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")
_LINES_AT_ONCE = 10_000


def spelt_out(text: str) -> str:
    """With the characters that XML cannot hold spelt as .NET spells them, such as `_x001B_`."""
    return _FORBIDDEN.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def restored(text: str) -> str:
    return _SPELT_OUT.sub(lambda found: chr(int(found[1], 16)), text)


def write_graphs(graphs: Iterable[Graph], path: Path) -> list[Note]:
    """As one graph, so no two may share an id. Only one's vertices are held at a time."""
    edges: list[pl.DataFrame] = []
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n<{ROOT}>\n<vertices>\n')
        for graph in graphs:
            file.writelines(_vertex_lines(graph))
            edges += graph.edges.iter_slices(_LINES_AT_ONCE)
        file.write("</vertices>\n<edges>\n")
        file.writelines(_lines(part, _element("edge", EDGE_TAGS)) for part in edges)
        file.write(f"</edges>\n</{ROOT}>\n")
    if path.stat().st_size <= limits.FILE_BYTES:
        return []
    message = f"{path.name} is too large for playalike to read. Write fewer matches, or less with --state."
    return [Note("too-large", message)]


def _vertex_lines(graph: Graph) -> Iterator[str]:
    for vertices in graph.vertices.iter_slices(_LINES_AT_ONCE):
        own = graph.attributes.join(vertices, on="vertex", how="semi", maintain_order="left")
        marked_up = own.select("vertex", attributes=_element("attribute", ATTRIBUTE_TAGS))
        lists = marked_up.group_by("vertex").agg(pl.col("attributes").str.join(""))
        attributes = pl.format("<attributes>{}</attributes>", pl.col("attributes").fill_null(""))
        whole = vertices.join(lists, on="vertex", how="left", maintain_order="left")
        yield _lines(whole, _element("vertex", VERTEX_TAGS, attributes))


def _element(tag: str, tags: Mapping[str, str], *more: pl.Expr) -> pl.Expr:
    """Every tag is written, even if empty, since Prov Viewer stops at a missing one."""
    children = (
        pl.format(f"<{inner}>{{}}</{inner}>", pl.col(column).fill_null("").str.replace_many(ESCAPES))
        for column, inner in tags.items()
    )
    return pl.concat_str(pl.lit(f"<{tag}>"), *children, *more, "rest", pl.lit(f"</{tag}>"), ignore_nulls=True)


def _lines(table: pl.DataFrame, element: pl.Expr) -> str:
    return "\n".join([*table.select(element).to_series(), ""])

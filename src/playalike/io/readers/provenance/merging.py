"""Several graphs in one file, and back. Each vertex says which file it came from."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

import polars as pl

from playalike.core.errors import InputError, Note
from playalike.io.readers.provenance.graph import Graph
from playalike.io.readers.provenance.markup import escape, unescape, write_graphs

MERGED_FROM = "playalike.file"
MOST_PARTS = 10_000


def merge(graphs: Mapping[str, Graph], path: Path) -> list[Note]:
    """Write the graphs, which are given by their files' names, with nothing lost but the clashes of ids."""
    files = [Path(name).absolute() for name in graphs]
    folder = os.path.commonpath([file.parent for file in files])
    names = (file.relative_to(folder).as_posix() for file in files)
    numbered = enumerate(zip(names, graphs.values(), strict=True), 1)
    return write_graphs((_mark(graph, name, f"{number:02}_") for number, (name, graph) in numbered), path)


def _mark(graph: Graph, name: str, prefix: str) -> Graph:
    marks = graph.vertices.select("vertex", name=pl.lit(MERGED_FROM), value=pl.lit(escape(name)))
    return Graph(
        graph.vertices.with_columns(id=prefix + pl.col("id")),
        pl.concat([graph.attributes, marks], how="diagonal"),
        graph.edges.with_columns((prefix + pl.col("id", "source", "target")).name.keep()),
    )


def split_merged(name: str, graph: Graph) -> Iterator[tuple[str, Graph]]:
    """The graphs that were merged, named as if the file were their folder; or else the graph itself."""
    files = graph.attribute(graph.vertices, MERGED_FROM)
    if not files.count():
        yield name, graph
        return
    if files.n_unique() > MOST_PARTS:
        raise InputError(f"{name} merges more than the limit of {MOST_PARTS:,} files. Merge fewer at a time.")
    vertices = graph.vertices.with_columns(file=files.forward_fill().backward_fill())

    def file_of(end: str, key: str) -> pl.Expr:
        return pl.col(end).replace_strict(vertices[key], vertices["file"], default=None)

    attributes = graph.attributes.filter(pl.col("name") != MERGED_FROM)
    # An edge to a vertex that is missing must still be counted somewhere.
    of_edges = pl.coalesce(file_of("source", "id"), file_of("target", "id"), pl.lit(vertices["file"][0]))
    tables = (
        vertices,
        attributes.with_columns(file=file_of("vertex", "vertex")),
        graph.edges.with_columns(file=of_edges),
    )
    by_file = [table.partition_by("file", as_dict=True, include_key=False) for table in tables]
    nothing = [table.clear().drop("file") for table in tables]
    for key in by_file[0]:
        own = (found.get(key, empty) for found, empty in zip(by_file, nothing, strict=True))
        yield f"{name}/{unescape(str(key[0]))}", Graph(*own)

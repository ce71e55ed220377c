"""A provenance file as sheets: one for each graph that it holds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import polars as pl

from playalike.core.errors import Note, counted
from playalike.io.errors import NO_DECISIONS
from playalike.io.options import LogOptions
from playalike.io.readers.provenance.decisions import order_activities, read_decisions
from playalike.io.readers.provenance.graph import ACTIVITY, Graph
from playalike.io.readers.provenance.markup import parse
from playalike.io.readers.provenance.merging import split_merged
from playalike.io.readers.provenance.recording import is_ours, read_own_graph
from playalike.io.sheet import Sheet


@dataclass(frozen=True)
class GraphSheet(Sheet):
    """A sheet that keeps the graph it was made from, for merging and for viewing."""

    graph: Graph = field(kw_only=True)


def graphs_in(sheets: Iterable[Sheet]) -> dict[str, Graph]:
    return {sheet.name: sheet.graph for sheet in sheets if isinstance(sheet, GraphSheet)}


def read(name: str, content: bytes, options: LogOptions) -> list[GraphSheet]:
    graph, notes = parse(name, content, options.salvage)
    first, *rest = (_read_graph(part_name, part, options) for part_name, part in split_merged(name, graph))
    return [replace(first, notes=[*notes, *first.notes]), *rest]


def _read_graph(name: str, graph: Graph, options: LogOptions) -> GraphSheet:
    if graph.of_type(ACTIVITY).is_empty():
        sheet = _make_idle_sheet(name, "none of its vertices is an activity")
    elif is_ours(graph):
        sheet = read_own_graph(name, graph)
    elif (activities := order_activities(graph))["agent"].count():
        sheet = read_decisions(name, graph, activities, options)
        sheet = replace(sheet, notes=list(_list_warnings(name, graph, activities)))
    else:
        sheet = _make_idle_sheet(name, "none of its activities is associated with an agent")
    counts = {"vertices": graph.vertices.height, "edges": graph.edges.height}
    return GraphSheet(**vars(replace(sheet, counts=counts)), graph=graph)


def _make_idle_sheet(name: str, cause: str) -> Sheet:
    message = f"{name} has no decisions, since {cause}. Record what the players do as their activities."
    return Sheet(name, pl.DataFrame(), notes=[Note(NO_DECISIONS, message)])


def _list_warnings(name: str, graph: Graph, activities: pl.DataFrame) -> Iterator[Note]:
    if graph.attributes["rest"].str.contains("<quantity>", literal=True).any():
        yield Note(
            "summary-graph",
            f"{name} is a summary that Prov Viewer merged from several plays, and not one play's trace: "
            "nobody played its activities in this order, and its numbers are sums. Use the plays' own files.",
        )
    if unowned := activities["agent"].null_count():
        count = counted(unowned, "activity has", "activities have")
        yield Note("no-agent", f"In {name}, {count} no agent. They are events, but nobody's decisions.")
    if loose := graph.edges.height - graph.links.height:
        message = f"In {name}, {counted(loose, 'edge has', 'edges have')} an end that is not a vertex."
        yield Note("loose-edges", f"{message} They are counted, and not followed.")

"""The flat table of a graph that we wrote. It needs no edge, so a file cut short keeps its first matches."""

import orjson
import polars as pl

from playalike.core import event_log
from playalike.core.errors import InputError, check_version
from playalike.io import limits
from playalike.io.readers.description import with_description
from playalike.io.readers.provenance import layout
from playalike.io.readers.provenance.graph import ACTIVITY, AGENT, OBJECT, Graph, spread
from playalike.io.readers.provenance.markup import restored
from playalike.io.sheet import Sheet


def is_ours(graph: Graph) -> bool:
    return bool((graph.attributes["name"] == layout.FORMAT).any())


def recorded_sheet(name: str, graph: Graph) -> Sheet:
    types, description = _column_types(name, graph), _said(name, graph, layout.DESCRIPTION)
    activities = _with_attributes(graph, graph.of_type(ACTIVITY), OBJECT, layout.EVENT, "step")
    is_event = pl.col(layout.EVENT).is_not_null()
    frames, events = activities.filter(~is_event), activities.filter(is_event)
    agents = _with_attributes(graph, graph.of_type(AGENT), OBJECT)
    limits.check_shape(name, frames.height, len(types))

    owners = _owners(name, frames, agents)
    of_frames, of_agents = spread(name, graph.attributes, frames), spread(name, graph.attributes, agents)
    columns = []
    for column, attribute in layout.attribute_names(types).items():
        values = of_frames.pop(attribute, pl.repeat(None, frames.height, dtype=pl.String, eager=True))
        if attribute in of_agents:
            values = values.fill_null(of_agents[attribute].gather(owners))
        columns.append(layout.as_column(values, types[column]).alias(column))
    if events.height:
        columns.append(_event_log(_with_attributes(graph, events, "seat", "cause"), frames))
    text = frozenset(column for column, kind in types.items() if kind == "text")
    return with_description(Sheet(name, pl.DataFrame(columns), frames["line"], "line", text), description)


def _said(name: str, graph: Graph, attribute: str) -> str:
    """What every match says alike."""
    values = graph.attributes.filter(name=attribute)["value"].unique()
    if len(values) != 1:
        raise _damaged(name, f'its matches do not agree on one "{attribute}"')
    return restored(values[0])


def _column_types(name: str, graph: Graph) -> dict[str, str]:
    try:
        check_version(name, int(_said(name, graph, layout.FORMAT)), layout.VERSION)
        types = orjson.loads(_said(name, graph, layout.COLUMNS))
    except InputError:
        raise
    except ValueError:
        raise _damaged(name, "what it says of its format cannot be read") from None
    if not isinstance(types, dict) or event_log.EVENT_LOG in types:
        raise _damaged(name, f'"{layout.COLUMNS}" does not list its columns')
    return {column: str(kind) for column, kind in types.items()}


def _with_attributes(graph: Graph, vertices: pl.DataFrame, *names: str) -> pl.DataFrame:
    return vertices.with_columns(graph.attribute(vertices, name).alias(name) for name in names)


def _owners(name: str, frames: pl.DataFrame, agents: pl.DataFrame) -> pl.Series:
    """Each frame's place among the agents."""
    if agents[OBJECT].is_duplicated().any():
        raise _damaged(name, f"two of its agents have one {OBJECT}")
    places = agents.select(OBJECT).with_row_index("place")
    found = frames.join(places, on=OBJECT, how="left", maintain_order="left")
    if (strays := found.filter(pl.col("place").is_null())).height:
        raise _damaged(name, f"the frame in line {strays['line'][0]:,} has no agent's {OBJECT}")
    return found["place"]


def _event_log(events: pl.DataFrame, frames: pl.DataFrame) -> pl.Series:
    keepers = frames.select(OBJECT, "step").with_row_index("row").unique([OBJECT, "step"], keep="first")
    kept = events.join(keepers, on=[OBJECT, "step"], maintain_order="left")
    return event_log.column_of(kept.with_columns(id=layout.EVENT, kind="label"), frames.height)


def _damaged(name: str, cause: str) -> InputError:
    return InputError(
        f"{name} was written by playalike, but has been changed: {cause}. Use the file as it was written; "
        "to join several, use: playalike convert A.xml B.xml -o all.xml"
    )

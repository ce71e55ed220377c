"""Writes plays as a graph, and reads such a graph back.

Each match has an entity, agents, frames, events and scores. Reading needs no edges, so a truncated file keeps
its first matches.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import orjson
import polars as pl

from playalike.core import event_log
from playalike.core.errors import InputError, Note, check_version, listing
from playalike.core.event_log import EVENT_LOG
from playalike.core.plays import KEY_COLUMNS, OPTIONAL_COLUMNS, Plays
from playalike.io import limits
from playalike.io.readers.description import apply_description, dump_description
from playalike.io.readers.provenance.graph import (
    ACTIVITY,
    AGENT,
    ENTITY,
    NEUTRAL,
    OBJECT,
    Graph,
    pivot_attributes,
)
from playalike.io.readers.provenance.markup import escape, unescape, write_graphs
from playalike.io.readers.provenance.outcomes import find_outcomes
from playalike.io.sheet import Sheet
from playalike.sim import registry

VERSION = 1
FORMAT, DESCRIPTION, COLUMNS = "playalike.format", "playalike.description", "playalike.columns"
"""Attributes of a match's entity: this version, the game and its spec, and the type of each column."""
FRAME, SCORE = "Frame", "Score"
EVENT = "event"
"""The attribute with an event's id, which tells it from a frame."""
INPUT = "Input"

_TYPES: dict[str, pl.DataType] = {
    "flag": pl.Boolean(),
    "whole": pl.Int64(),
    "float32": pl.Float32(),
    "float64": pl.Float64(),
}
_ROWS_AT_ONCE = 20_000
_STINT = ("episode", "seat")
_OF_AGENTS = ("episode", "seat", "player", "kind", "team")


def _name_attributes(columns: Iterable[str]) -> dict[str, str]:
    """A column keeps its name, but the control `x` is `XInput`, unless another would be called that too."""
    columns = list(columns)
    inputs = {column: _name_input(column) for column in columns if column.startswith("act.")}
    uses = Counter([*inputs.values(), *columns])
    return {c: escape(inputs[c] if c in inputs and uses[inputs[c]] == 1 else c) for c in columns}


def _name_input(column: str) -> str:
    words = re.split(r"[_ ]", column.removeprefix("act."))
    return "".join(word[:1].upper() + word[1:] for word in words) + INPUT


def _name_type(column: pl.Series) -> str:
    dtype = pl.Int64() if column.dtype.is_integer() else column.dtype
    return next((name for name, known in _TYPES.items() if known == dtype), "text")


def _to_attribute(column: pl.Series) -> pl.Series:
    """A float becomes the shortest decimal that gives it back, and a list becomes JSON."""
    if column.dtype == pl.List:
        distinct = column.to_frame("list").drop_nulls().unique()
        texts = pl.Series([json.dumps(items) for items in distinct["list"].to_list()], dtype=pl.String)
        known = distinct.with_columns(text=texts)
        column = column.to_frame("list").join(known, on="list", how="left", maintain_order="left")["text"]
    text = column.cast(pl.String)
    return _respell(text, escape) if _name_type(column) == "text" else text


def _from_attribute(values: pl.Series, kind: str) -> pl.Series:
    """Values that do not fit their type stay text, and the reading of any log then names their line."""
    if kind not in _TYPES:
        return _respell(values, unescape)
    if kind == "flag":
        typed = values.replace_strict({"true": True, "false": False}, default=None, return_dtype=pl.Boolean)
    else:
        typed = values.cast(_TYPES[kind], strict=False)
    return typed if typed.count() == values.count() else values


def _respell(text: pl.Series, spell: Callable[[str], str]) -> pl.Series:
    unusual = text.filter(text.str.contains("[^ -~]|_x")).unique()
    return text.replace(unusual, [spell(value) for value in unusual]) if len(unusual) else text


def write(plays: Plays, path: Path) -> list[Note]:
    columns, game = _order_columns(plays), registry.stored_game(plays.game)
    tick_seconds = game.tick_seconds if game else None
    batches = plays.batches(_ROWS_AT_ONCE)
    notes = write_graphs(
        (_Recording(batch, columns, rows.start, tick_seconds).graph() for rows, batch in batches), path
    )
    if lost := [column for column in plays.table.columns if column not in (*columns, EVENT_LOG)]:
        notes.append(Note("not-written", f"Provenance has no place for {listing(lost)}."))
    return notes


def _order_columns(plays: Plays) -> list[str]:
    spec = plays.spec
    setups = ["setup.seed", *spec.columns("setup")]
    masks = [f"legal.{name}" for name in spec.names("act")]
    fields = [*spec.columns("act"), *spec.columns("obs"), *masks, *spec.columns("after")]
    wanted = dict.fromkeys([*KEY_COLUMNS, *setups, *fields, *OPTIONAL_COLUMNS])
    return [column for column in wanted if column in plays.table]


@dataclass(frozen=True)
class _Vertices:
    """Vertices of one sort. Each has the date of a row of the log, and its place in the file."""

    type: str
    rows: pl.Series
    ids: pl.Series
    labels: pl.Series | str
    attributes: Mapping[str, pl.Series]


class _Recording:
    """Whole matches. Ids hold the number of a row in the whole log, so no two batches share one."""

    def __init__(self, plays: Plays, columns: Sequence[str], offset: int, tick_seconds: float | None) -> None:
        self._plays, self._table, self._names = plays, plays.table, _name_attributes(columns)
        number = pl.int_range(offset, offset + len(plays))
        numbered = plays.table.select("episode", "seat", number=number).with_row_index("row")
        self._rows = numbered.with_columns(
            date=plays.table.select(_make_dates(plays, tick_seconds)).to_series(),
            object=pl.first("number").over(_STINT),
            match=pl.format("match_{}", pl.first("number").over("episode")),
            frame=pl.format("frame_{}", "number"),
        ).with_columns(agent=pl.format("agent_{}", "object"))
        self._seats = self._rows.filter(pl.col("agent").is_first_distinct())
        events, rewards = find_outcomes(plays)
        keepers = self._rows.select("row", "number", "object", "match", "frame")
        events = events.join(keepers, on="row", maintain_order="left")
        self._events = events.with_columns(
            name=pl.format("event_{}_{}", "number", pl.int_range(pl.len()).over("row"))
        ).join(self._seats.select(*_STINT, "agent"), on=_STINT, how="left", maintain_order="left")
        self._scores = rewards.join(self._rows.drop(_STINT), on="row", maintain_order="left").with_columns(
            name=pl.format("score_{}", "number")
        )

    def graph(self) -> Graph:
        vertices, attributes, count = [], list[pl.DataFrame](), 0
        for sort in self._vertices():
            numbers = pl.int_range(count, count := count + len(sort.rows), dtype=pl.UInt32, eager=True)
            labels = pl.lit(sort.labels if isinstance(sort.labels, str) else _to_attribute(sort.labels))
            known = pl.DataFrame({"vertex": numbers, "row": sort.rows, "id": sort.ids})
            dates = self._rows["date"].gather(sort.rows)
            vertices.append(known.with_columns(type=pl.lit(sort.type), label=labels, date=dates))
            attributes += (
                known.select("vertex", name=pl.lit(name), value=_to_attribute(values)).drop_nulls()
                for name, values in sort.attributes.items()
            )
        edges = pl.concat(self._edges()).sort("row", maintain_order=True)
        first = self._rows["number"][0]
        edges = edges.with_columns(id=pl.format(f"edge_{first}_{{}}", pl.int_range(pl.len())))
        tables = pl.concat(vertices).sort("row", maintain_order=True), pl.concat(attributes), edges
        return Graph(*(table.with_columns(rest=pl.lit(None, pl.String)) for table in tables))

    def _vertices(self) -> Iterator[_Vertices]:
        rows, seats, events, scores = self._rows, self._seats, self._events, self._scores
        matches = rows.filter(pl.col("match").is_first_distinct())
        about = {name: pl.repeat(text, matches.height, eager=True) for name, text in self._about().items()}
        match = {"episode": matches["episode"], **about}
        yield _Vertices(ENTITY, matches["row"], matches["match"], "Match", match)

        seated = self._table[seats["row"]]
        agent = {OBJECT: seats["object"], **{self._names[c]: seated[c] for c in self._constant_columns}}
        yield _Vertices(AGENT, seats["row"], seats["agent"], seated["player"], agent)

        changing = {name: self._table[c] for c, name in self._names.items() if name not in agent}
        yield _Vertices(ACTIVITY, rows["row"], rows["frame"], FRAME, {OBJECT: rows["object"], **changing})

        event = {OBJECT: events["object"], EVENT: events["id"]}
        event |= {name: events[name] for name in ("step", "seat", "cause")}
        yield _Vertices(ACTIVITY, events["row"], events["name"], events["kind"], event)

        score = {OBJECT: scores["object"], SCORE: scores["total"]}
        yield _Vertices(ENTITY, scores["row"], scores["name"], SCORE, score)

    def _edges(self) -> Iterator[pl.DataFrame]:
        rows, events, scores = self._rows, self._events, self._scores
        yield _make_edges(self._seats, "match", "WasAttributedTo", "agent")
        yield _make_edges(rows, "frame", "WasAssociatedWith", "agent")
        yield _make_edges(rows, "frame", "WasInformedBy", pl.col("frame").shift().over(_STINT))

        yield _make_edges(events, "name", "WasAssociatedWith", "agent")
        yield _make_edges(events.filter(pl.col("agent").is_null()), "name", "Used", "match")
        yield _make_edges(events, "name", "WasInformedBy", "frame")
        cause = pl.lit(events["name"].gather(events["caused_by"]))
        yield _make_edges(events, "name", "WasInfluencedBy", cause, influence=pl.col("kind"))

        yield _make_edges(scores, "name", "WasAttributedTo", "agent")
        yield _make_edges(scores, "name", "WasDerivedFrom", pl.col("name").shift().over(_STINT))
        cause = pl.coalesce(pl.lit(events["name"].gather(scores["event"])), "frame")
        yield _make_edges(scores, "name", "WasInfluencedBy", cause, influence=pl.lit(SCORE))

    def _about(self) -> dict[str, str]:
        plays, types = self._plays, {column: _name_type(self._table[column]) for column in self._names}
        return {
            **({"game": plays.game} if plays.game else {}),
            FORMAT: str(VERSION),
            DESCRIPTION: dump_description(plays.spec, plays.game),
            COLUMNS: json.dumps(types),
        }

    @cached_property
    def _constant_columns(self) -> list[str]:
        """What is said once, on an agent. A seat that changes hands has its player on every frame."""
        stints = self._rows["object"].n_unique()
        return [
            column
            for column in self._names
            if (column in _OF_AGENTS or column.startswith("setup."))
            and pl.DataFrame([self._rows["object"], self._table[column]]).n_unique() == stints
        ]


def _make_dates(plays: Plays, tick_seconds: float | None) -> pl.Expr:
    """In seconds where the log or the game tells them, and otherwise in steps."""
    if "time" in plays.table and not plays.table["time"].has_nulls():
        return pl.col("time").cast(pl.String)
    return ((pl.col("step") * tick_seconds).round(6) if tick_seconds else pl.col("step")).cast(pl.String)


def _make_edges(
    table: pl.DataFrame, source: str, relation: str, target: str | pl.Expr, influence: pl.Expr | None = None
) -> pl.DataFrame:
    """An edge for each row that has a target. An influence's value is the row's reward."""
    return table.select(
        "row",
        type=pl.lit(relation),
        label=pl.lit(NEUTRAL) if influence is None else influence,
        value=(pl.lit(None) if influence is None else pl.col("reward")).cast(pl.String),
        source=source,
        target=target,
    ).drop_nulls("target")


def is_ours(graph: Graph) -> bool:
    return bool((graph.attributes["name"] == FORMAT).any())


def read_own_graph(name: str, graph: Graph) -> Sheet:
    types, description = _read_types(name, graph), _read_shared(name, graph, DESCRIPTION)
    activities = _add_attributes(graph, graph.of_type(ACTIVITY), OBJECT, EVENT, "step")
    is_event = pl.col(EVENT).is_not_null()
    frames, events = activities.filter(~is_event), activities.filter(is_event)
    agents = _add_attributes(graph, graph.of_type(AGENT), OBJECT)
    limits.check_shape(name, frames.height, len(types))

    owners = _find_owners(name, frames, agents)
    of_frames = pivot_attributes(name, graph.attributes, frames)
    of_agents = pivot_attributes(name, graph.attributes, agents)
    columns = []
    for column, attribute in _name_attributes(types).items():
        values = of_frames.pop(attribute, pl.repeat(None, frames.height, dtype=pl.String, eager=True))
        if attribute in of_agents:
            values = values.fill_null(of_agents[attribute].gather(owners))
        columns.append(_from_attribute(values, types[column]).alias(column))
    if events.height:
        columns.append(_read_events(_add_attributes(graph, events, "seat", "cause"), frames))
    text = frozenset(column for column, kind in types.items() if kind == "text")
    return apply_description(Sheet(name, pl.DataFrame(columns), frames["line"], "line", text), description)


def _read_shared(name: str, graph: Graph, attribute: str) -> str:
    """What every match says alike."""
    values = graph.attributes.filter(name=attribute)["value"].unique()
    if len(values) != 1:
        raise _damage_error(name, f'its matches do not agree on one "{attribute}"')
    return unescape(values[0])


def _read_types(name: str, graph: Graph) -> dict[str, str]:
    try:
        check_version(name, int(_read_shared(name, graph, FORMAT)), VERSION)
        types = orjson.loads(_read_shared(name, graph, COLUMNS))
    except InputError:
        raise
    except ValueError:
        raise _damage_error(name, "what it says of its format cannot be read") from None
    if not isinstance(types, dict) or event_log.EVENT_LOG in types:
        raise _damage_error(name, f'"{COLUMNS}" does not list its columns')
    return {column: str(kind) for column, kind in types.items()}


def _add_attributes(graph: Graph, vertices: pl.DataFrame, *names: str) -> pl.DataFrame:
    return vertices.with_columns(graph.attribute(vertices, name).alias(name) for name in names)


def _find_owners(name: str, frames: pl.DataFrame, agents: pl.DataFrame) -> pl.Series:
    """Each frame's place among the agents."""
    if agents[OBJECT].is_duplicated().any():
        raise _damage_error(name, f"two of its agents have one {OBJECT}")
    places = agents.select(OBJECT).with_row_index("place")
    found = frames.join(places, on=OBJECT, how="left", maintain_order="left")
    if (strays := found.filter(pl.col("place").is_null())).height:
        raise _damage_error(name, f"the frame in line {strays['line'][0]:,} has no agent's {OBJECT}")
    return found["place"]


def _read_events(events: pl.DataFrame, frames: pl.DataFrame) -> pl.Series:
    keepers = frames.select(OBJECT, "step").with_row_index("row").unique([OBJECT, "step"], keep="first")
    kept = events.join(keepers, on=[OBJECT, "step"], maintain_order="left")
    return event_log.column_of(kept.with_columns(id=EVENT, kind="label"), frames.height)


def _damage_error(name: str, cause: str) -> InputError:
    return InputError(
        f"{name} was written by playalike, but has been changed: {cause}. Use the file as it was written; "
        "to join several, use: playalike convert A.xml B.xml -o all.xml"
    )

"""Plays as a graph: for each match an entity, its agents, their frames, its events and its scores."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from playalike.core.errors import Note, listing
from playalike.core.event_log import EVENT_LOG
from playalike.core.plays import KEY_COLUMNS, OPTIONAL_COLUMNS, Plays
from playalike.io.readers.description import described
from playalike.io.readers.provenance import layout
from playalike.io.readers.provenance.graph import ACTIVITY, AGENT, ENTITY, NEUTRAL, OBJECT, Graph
from playalike.io.readers.provenance.markup import write_graphs
from playalike.io.readers.provenance.outcomes import outcomes_of
from playalike.sim import registry

_ROWS_AT_ONCE = 20_000
_STINT = ("episode", "seat")
_OF_AGENTS = ("episode", "seat", "player", "kind", "team")


def write(plays: Plays, path: Path) -> list[Note]:
    columns, game = _columns(plays), registry.stored_game(plays.game)
    tick_seconds = game.tick_seconds if game else None
    batches = plays.batches(_ROWS_AT_ONCE)
    notes = write_graphs(
        (_Recording(batch, columns, rows.start, tick_seconds).graph() for rows, batch in batches), path
    )
    if lost := [column for column in plays.table.columns if column not in (*columns, EVENT_LOG)]:
        notes.append(Note("not-written", f"Provenance has no place for {listing(lost)}."))
    return notes


def _columns(plays: Plays) -> list[str]:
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
        self._plays, self._table, self._names = plays, plays.table, layout.attribute_names(columns)
        number = pl.int_range(offset, offset + len(plays))
        numbered = plays.table.select("episode", "seat", number=number).with_row_index("row")
        self._rows = numbered.with_columns(
            date=plays.table.select(_date(plays, tick_seconds)).to_series(),
            object=pl.first("number").over(_STINT),
            match=pl.format("match_{}", pl.first("number").over("episode")),
            frame=pl.format("frame_{}", "number"),
        ).with_columns(agent=pl.format("agent_{}", "object"))
        self._seats = self._rows.filter(pl.col("agent").is_first_distinct())
        events, rewards = outcomes_of(plays)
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
            labels = pl.lit(sort.labels if isinstance(sort.labels, str) else layout.as_values(sort.labels))
            known = pl.DataFrame({"vertex": numbers, "row": sort.rows, "id": sort.ids})
            dates = self._rows["date"].gather(sort.rows)
            vertices.append(known.with_columns(type=pl.lit(sort.type), label=labels, date=dates))
            attributes += (
                known.select("vertex", name=pl.lit(name), value=layout.as_values(values)).drop_nulls()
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
        yield _Vertices(
            ACTIVITY, rows["row"], rows["frame"], layout.FRAME, {OBJECT: rows["object"], **changing}
        )

        event = {OBJECT: events["object"], layout.EVENT: events["id"]}
        event |= {name: events[name] for name in ("step", "seat", "cause")}
        yield _Vertices(ACTIVITY, events["row"], events["name"], events["kind"], event)

        score = {OBJECT: scores["object"], layout.SCORE: scores["total"]}
        yield _Vertices(ENTITY, scores["row"], scores["name"], layout.SCORE, score)

    def _edges(self) -> Iterator[pl.DataFrame]:
        rows, events, scores = self._rows, self._events, self._scores
        yield _joining(self._seats, "match", "WasAttributedTo", "agent")
        yield _joining(rows, "frame", "WasAssociatedWith", "agent")
        yield _joining(rows, "frame", "WasInformedBy", pl.col("frame").shift().over(_STINT))

        yield _joining(events, "name", "WasAssociatedWith", "agent")
        yield _joining(events.filter(pl.col("agent").is_null()), "name", "Used", "match")
        yield _joining(events, "name", "WasInformedBy", "frame")
        cause = pl.lit(events["name"].gather(events["caused_by"]))
        yield _joining(events, "name", "WasInfluencedBy", cause, influence=pl.col("kind"))

        yield _joining(scores, "name", "WasAttributedTo", "agent")
        yield _joining(scores, "name", "WasDerivedFrom", pl.col("name").shift().over(_STINT))
        cause = pl.coalesce(pl.lit(events["name"].gather(scores["event"])), "frame")
        yield _joining(scores, "name", "WasInfluencedBy", cause, influence=pl.lit(layout.SCORE))

    def _about(self) -> dict[str, str]:
        plays, types = self._plays, {column: layout.type_name(self._table[column]) for column in self._names}
        return {
            **({"game": plays.game} if plays.game else {}),
            layout.FORMAT: str(layout.VERSION),
            layout.DESCRIPTION: described(plays.spec, plays.game),
            layout.COLUMNS: json.dumps(types),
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


def _date(plays: Plays, tick_seconds: float | None) -> pl.Expr:
    """In seconds where the log or the game tells them, and otherwise in steps."""
    if "time" in plays.table and not plays.table["time"].has_nulls():
        return pl.col("time").cast(pl.String)
    return ((pl.col("step") * tick_seconds).round(6) if tick_seconds else pl.col("step")).cast(pl.String)


def _joining(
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

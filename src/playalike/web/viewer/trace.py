"""What happened in a match and what caused it, from its log or from the provenance it was read from."""

from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from playalike.core.plays import Plays
from playalike.io.readers.provenance.decisions import (
    CHAIN,
    INFLUENCE,
    add_dates,
    event_kinds,
    order_activities,
    parse_number,
)
from playalike.io.readers.provenance.graph import ACTIVITY, ENTITY, Graph
from playalike.io.readers.provenance.outcomes import find_outcomes

_NODES = pl.Schema(
    {"key": pl.String, "step": pl.Int64, "seat": pl.Int64, "label": pl.String, "is_entity": pl.Boolean}
)
_LINKS = pl.Schema(
    {
        "effect": pl.String,
        "cause": pl.String,
        "label": pl.String,
        "value": pl.Float64,
        "is_influence": pl.Boolean,
    }
)


class Trace(NamedTuple):
    nodes: pl.DataFrame
    """In the order in which they happened. One with no `seat` is nobody's."""
    links: pl.DataFrame
    """Between the nodes' keys."""


def trace_of(match: Plays, graphs: Iterable[Graph] = ()) -> Trace:
    """A graph is known as this match's by its events, since reading may rename matches and players."""
    events = match.events().sort("id")
    for graph in graphs:
        if graph.of_type(ACTIVITY).height == events.height > 0:
            activities = order_activities(graph)
            told = activities.select(kind=event_kinds(activities["label"]), cause="cause")
            if told.rows() == events.select("kind", "cause").rows():
                return _of_graph(graph, activities.hstack(events.select("step", "seat")))
    return _of_log(match)


def _of_graph(graph: Graph, activities: pl.DataFrame) -> Trace:
    """With what a table has no place for: the entities, and every cause where there are several."""
    both = activities.with_columns(is_entity=False), _entities(graph, activities).with_columns(is_entity=True)
    ordered = pl.concat(both, how="diagonal").sort("event", "is_entity", maintain_order=True)
    nodes = ordered.with_columns(pl.col("step").forward_fill().backward_fill(), key="vertex")
    relation = pl.col("relation")
    links = graph.links.filter(~relation.str.starts_with(CHAIN.lower())).with_columns(
        effect="source",
        cause="target",
        value=parse_number(pl.col("value")),
        is_influence=relation.str.starts_with(INFLUENCE.lower()),
    )
    label = pl.when("is_influence").then("influence").otherwise(relation)
    return Trace(_stacked(_NODES, nodes), _stacked(_LINKS, links.with_columns(label=label)))


def _entities(graph: Graph, activities: pl.DataFrame) -> pl.DataFrame:
    """Each with the `event` that it follows: the one before it or, if later, the last of its causes."""
    both = pl.concat([activities, add_dates(graph.of_type(ENTITY))], how="diagonal").sort("when", "vertex")
    entities = both.with_columns(before=pl.col("event").cum_max().forward_fill()).filter(
        pl.col("event").is_null()
    )
    causes = graph.links.join(activities, left_on="target", right_on="vertex")
    latest = causes.group_by(vertex="source").agg(latest=pl.max("event"))
    found = entities.join(latest, on="vertex", how="left", maintain_order="left")
    return found.select("vertex", "label", event=pl.max_horizontal("before", "latest"))


def _of_log(match: Plays) -> Trace:
    """A reward is an entity. In a log with rewards and no events, the decisions are what happened."""
    events, rewards = find_outcomes(match)
    happenings = events.with_columns(
        key=pl.format("event {}", "event"), label="kind", cause=pl.format("event {}", "caused_by")
    )
    scores = rewards.with_columns(
        key=pl.format("score {}", "row"),
        label=pl.Series([f"{reward:+.3g}" for reward in rewards["reward"]], dtype=pl.String),
        cause=pl.coalesce(pl.format("event {}", "event"), pl.format("decision {}", "row")),
    )
    decisions = _decisions(match, rewards["row"]) if rewards.height and not events.height else None
    activities = (happenings if decisions is None else decisions).with_columns(is_entity=False)
    nodes = _stacked(_NODES, activities, scores.with_columns(is_entity=True))
    ends = {"effect": pl.col("key"), "is_influence": pl.lit(True)}
    # A score's own label is its value.
    links = happenings.with_columns(**ends, value="reward"), scores.with_columns(**ends, value=None)
    return Trace(nodes.sort("step", maintain_order=True), _stacked(_LINKS, *links))


def _decisions(match: Plays, rewarded: pl.Series) -> pl.DataFrame:
    """Those that were rewarded, or differ from the seat's last."""
    action = pl.concat_str(
        [match.table[c] for c in match.spec.columns("act")], separator=" ", ignore_nulls=True
    )
    rows = match.table.select("step", "seat", label=action).with_row_index("row")
    is_new = pl.col("label").ne_missing(pl.col("label").shift().over("seat"))
    kept = rows.filter(is_new | pl.col("row").is_in(rewarded.implode()))
    return kept.with_columns(key=pl.format("decision {}", "row"))


def _stacked(schema: pl.Schema, *tables: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(table.select(schema.names()).cast(schema) for table in tables)

"""Reads another tool's graph as decisions: each agent is a seat, and its activities are what it chose."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import polars as pl

from playalike.core import event_log
from playalike.io.names import split_words
from playalike.io.options import LogOptions
from playalike.io.readers.provenance.graph import ACTIVITY, AGENT, OBJECT, Graph, pivot_attributes
from playalike.io.readers.provenance.recording import INPUT
from playalike.io.sheet import Sheet

LABEL = "act.activity"
_INPUT = rf"^(.+?)[_ ]?{INPUT}(\.[xyzw])?$"

Columns = Mapping[str, pl.Series]
INFLUENCE, CHAIN, ASSOCIATION = "WasInflu", "WasInform", "WasAssoc"
"""How these relations begin, in every spelling."""
_DECIMAL_COMMA = r"^([-+]?[0-9]+),([0-9]+(?:[eE][-+]?[0-9]+)?)$"
_AXES = "xyzw"
_NAMING = {"objectname", "objecttag", "graphfile", "timestamp"}


def event_kinds(labels: pl.Series) -> pl.Series:
    """An event's kind is one word."""
    return labels.str.strip_chars().str.replace_all(r"[^\w-]+", "_").replace("", "activity")


def read_decisions(name: str, graph: Graph, activities: pl.DataFrame, options: LogOptions) -> Sheet:
    """`activities` is the graph's timeline, and at least one of them has an agent."""
    agents = graph.of_type(AGENT).filter(pl.col("vertex").is_in(activities["agent"].implode()))
    seats = agents.select(agent="vertex").with_row_index("seat")
    activities = activities.join(seats, on="agent", how="left", maintain_order="left")
    state, inputs = _split_attributes(name, graph, activities, agents)
    deciding = _group_frames(activities, inputs) if inputs else _number_activities(activities)
    rows = deciding.unique("row", keep="first", maintain_order=True).sort("row")

    def latest(column: pl.Series) -> pl.Series:
        own = deciding.select("row", value=column.gather(deciding["event"]))
        return own.group_by("row").agg(pl.col("value").drop_nulls().last()).sort("row")["value"]

    columns = {"step": rows["step"], "seat": rows["seat"], "time": rows["time"]}
    columns |= {
        key: column.gather(rows["seat"]) for key, column in _name_players(graph, agents, options).items()
    }
    label = {} if options.action and rows["label"].n_unique() == 1 else {LABEL: rows["label"]}
    columns |= {f"act.{key}": latest(column) for key, column in inputs.items()} or label
    for key, column in state.items():
        own, opening = latest(column.head(activities.height)), column.tail(agents.height)
        columns |= {f"obs.{key}": _lag_state(rows["seat"], own, opening), f"after.{key}": own}
    columns |= dict(_sum_influences(name, graph, deciding, rows.height))
    columns[event_log.EVENT_LOG] = _make_event_log(activities, deciding, rows.height)
    table = pl.DataFrame({key: column for key, column in columns.items() if column.count()})
    return Sheet(name, table, rows["line"], "line", frozenset({LABEL}))


def _split_attributes(
    name: str, graph: Graph, activities: pl.DataFrame, agents: pl.DataFrame
) -> tuple[Columns, Columns]:
    """A value for each activity and then for each agent. `XInput` is the input `X`."""
    attributes = graph.attributes.with_columns(pl.col("name").str.strip_chars())
    acting = attributes.join(activities.drop_nulls("seat"), on="vertex", how="semi")["name"].unique()
    used = attributes.filter(pl.col("name").is_in([key for key in acting if not _is_identifier(key)]))
    vertices = pl.concat([activities.select("vertex"), agents.select("vertex")])
    fields = _split_vectors(pivot_attributes(name, used, vertices))
    names = pl.Series(list(fields), dtype=pl.String)
    controls = dict(zip(names, names.str.replace(_INPUT, "${1}${2}"), strict=True))
    state = {key: column for key, column in fields.items() if controls[key] == key}
    inputs = {
        controls[key]: column.head(activities.height) for key, column in fields.items() if key not in state
    }
    return state, {key: column for key, column in inputs.items() if column.count()}


def _group_frames(activities: pl.DataFrame, inputs: Columns) -> pl.DataFrame:
    """The activities that carry inputs, with their `step` and `row`. A frame may have made several."""
    has_input = pl.any_horizontal(column.is_not_null() for column in inputs.values())
    deciding = activities.filter(has_input & pl.col("seat").is_not_null())
    step = (pl.col("time") != pl.col("time").shift()).fill_null(True).cum_sum() - 1
    return deciding.with_columns(step=step).with_columns(row=pl.struct("step", "seat").rank("dense") - 1)


def _number_activities(activities: pl.DataFrame) -> pl.DataFrame:
    """Those of one date share a step, until an agent acts again or one of them causes another."""
    deciding, steps = activities.drop_nulls("seat"), list[int]()
    step, began, first_event, seated = -1, None, 0, set[int]()
    for event, when, seat, cause in deciding.select("event", "when", "seat", "cause").iter_rows():
        if when != began or seat in seated or (cause is not None and cause >= first_event):
            step, began, first_event, seated = step + 1, when, event, set()
        seated.add(seat)
        steps.append(step)
    return deciding.with_columns(step=pl.Series(steps)).with_row_index("row")


def _name_players(graph: Graph, agents: pl.DataFrame, options: LogOptions) -> Columns:
    """Agents that share a name are told apart by their seats. `--bot-values` takes names and Unity's tags."""
    label = pl.col("label").str.strip_chars().replace(AGENT, "")
    named = [pl.lit(graph.attribute(agents, key)) for key in ("Name", "ObjectName", "ObjectTag")]
    own_name, object_name, tag = (text.str.strip_chars().replace("", None) for text in named)
    name = pl.coalesce(own_name, label.replace("", None), object_name, "id")
    player = (
        pl.when(name.is_duplicated()).then(pl.format("{} {}", name, pl.int_range(pl.len()))).otherwise(name)
    )
    if not options.bot_values or options.kind:
        return agents.select(player=player).to_dict()
    is_tagged = tag.str.to_lowercase().is_in([value.lower() for value in options.bot_values])
    return agents.select(player=player, kind=pl.when(is_tagged).then(tag).otherwise(name)).to_dict()


def _lag_state(seats: pl.Series, own: pl.Series, opening: pl.Series) -> pl.Series:
    """Observe the seat's previous attributes. PinGU logs an activity's own as it happens, so they leak it."""
    table = pl.DataFrame({"seat": seats, "own": own, "opening": opening.gather(seats)})
    return table.select(pl.coalesce(pl.col("own").shift().forward_fill().over("seat"), "opening")).to_series()


def _sum_influences(
    name: str, graph: Graph, deciding: pl.DataFrame, height: int
) -> Iterator[tuple[str, pl.Series]]:
    """Sum the influences on each row. Its own effects may only be known after the next decision."""
    edges = graph.related(INFLUENCE).with_columns(value=parse_number(pl.col("value"))).drop_nulls("value")
    felt = edges.join(deciding.select("vertex", "row"), left_on="source", right_on="vertex")
    sums = felt.group_by(vertex="row", name="influence").agg(pl.sum("value")).sort("name")
    rows = pl.select(vertex=pl.int_range(height).cast(sums["vertex"].dtype))
    for influence, column in pivot_attributes(name, sums, rows).items():
        yield f"after.influence.{influence}", column.fill_null(0)


def _make_event_log(activities: pl.DataFrame, deciding: pl.DataFrame, height: int) -> pl.Series:
    """An activity that is no decision is kept by the decision before it."""
    placed = activities.join(deciding.select("event", "row"), on="event", how="left", maintain_order="left")
    row = pl.col("row").forward_fill().backward_fill()
    return event_log.column_of(
        placed.with_columns(row, id="event", kind=event_kinds(placed["label"])), height
    )


def add_dates(vertices: pl.DataFrame) -> pl.DataFrame:
    """Add `time`, where the date is a number, and `when`, to sort by.

    The `when` of `8:Tue` is 8, and a vertex with no such date is as late as the one before it in the file.
    """
    when = parse_number(pl.col("date").str.replace(r":\s*\p{L}+\s*$", ""))
    return vertices.with_columns(time=parse_number(pl.col("date")), when=when.forward_fill().fill_null(0))


def order_activities(graph: Graph) -> pl.DataFrame:
    """The activities, with their place as `event`, their agent's `vertex` as `agent`, and `cause`."""
    activities = add_dates(graph.of_type(ACTIVITY)).sort("when", maintain_order=True)
    activities = activities[_put_causes_first(graph, activities)].with_row_index("event")
    activities = activities.with_columns(agent=_find_agents(graph, activities))
    return activities.join(_find_causes(graph, activities), on="event", how="left", maintain_order="left")


def _join_activities(links: pl.DataFrame, activities: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """The links from one activity to another, with the source's columns, and the target's as `NAME_right`."""
    ends = activities.select("vertex", *columns)
    from_one = links.join(ends, left_on="source", right_on="vertex", maintain_order="left")
    return from_one.join(ends, left_on="target", right_on="vertex", maintain_order="left")


def _put_causes_first(graph: Graph, activities: pl.DataFrame) -> list[int]:
    """The same order, but among activities of one date none comes before one that it points to."""
    links = _join_activities(
        graph.related(CHAIN, INFLUENCE), activities.with_row_index("place"), "place", "when"
    )
    ties = links.filter(pl.col("when") == pl.col("when_right"))
    earlier = defaultdict[int, list[int]](list)
    for later, before in ties.select("place", "place_right").iter_rows():
        earlier[later].append(before)
    order, met, waiting = [], set(), []
    for first in range(activities.height):
        if first not in met:
            met.add(first)
            waiting.append(first)
        while waiting:
            if not earlier.get(waiting[-1]):
                order.append(waiting.pop())
            elif (before := earlier[waiting[-1]].pop()) not in met:
                met.add(before)
                waiting.append(before)
    return order


def _find_agents(graph: Graph, activities: pl.DataFrame) -> pl.Series:
    """The first that an edge names or, with no such edge, the one that is the same object in the game."""
    agents = graph.of_type(AGENT)
    edges = graph.related(ASSOCIATION).filter(pl.col("target").is_in(agents["vertex"].implode()))
    named = edges.select(vertex="source", named="target").unique("vertex", keep="first")
    objects = agents.select(object=graph.attribute(agents, OBJECT), alike="vertex").unique(
        "object", keep="none"
    )
    found = (
        activities.select("vertex", object=graph.attribute(activities, OBJECT))
        .join(named, on="vertex", how="left", maintain_order="left")
        .join(objects, on="object", how="left", maintain_order="left")
    )
    return found["named"].fill_null(found["alike"])


def _find_causes(graph: Graph, activities: pl.DataFrame) -> pl.DataFrame:
    """An event has one cause. Of several, another agent's tells more than its own, and then the latest."""
    links = _join_activities(graph.related(INFLUENCE), activities, "event", "agent")
    earlier = links.filter(pl.col("event_right") < pl.col("event"))
    ranked = earlier.sort(pl.col("agent").ne_missing(pl.col("agent_right")), "event_right")
    return ranked.select("event", cause="event_right").unique("event", keep="last")


def _use_point(text: pl.Expr) -> pl.Expr:
    """Use a decimal point, and null if empty. .NET groups no thousands, so 1,234 is not in doubt."""
    return text.str.strip_chars().str.replace(_DECIMAL_COMMA, "${1}.${2}").replace("", None)


def parse_number(text: pl.Expr) -> pl.Expr:
    parsed = _use_point(text).cast(pl.Float64, strict=False)
    return pl.when(parsed.is_finite()).then(parsed)


def _is_identifier(name: str) -> bool:
    """Whether an attribute says which object or vertex this is, and so nothing of how it plays."""
    return (
        not name
        or name.casefold() in _NAMING
        or split_words(name)[-1:] in (["id"], ["ids"], ["guid"], ["uuid"])
    )


def _split_vectors(attributes: Mapping[str, pl.Series]) -> dict[str, pl.Series]:
    """A vector such as `(0.8, 0.0, -0.6)` becomes `NAME.x`, `NAME.y` and `NAME.z`."""
    found: dict[str, pl.Series] = {}
    for name, values in attributes.items():
        text = pl.select(_use_point(pl.lit(values))).to_series()
        axes = _split_axes(text)
        found |= {f"{name}.{axis}": part for axis, part in axes.items()} if axes else {name: text}
    return found


def _split_axes(text: pl.Series) -> dict[str, pl.Series]:
    inner = text.str.extract(r"^\((.*,.*)\)$")
    if inner.count() < max(text.count(), 1):
        return {}
    # With decimal commas, only the space tells where a part ends: (0,8, 0,0).
    parts = inner.str.split(", " if inner.str.contains(", ", literal=True).any() else ",")
    lengths = parts.list.len().drop_nulls().unique()
    if len(lengths) > 1 or lengths[0] > len(_AXES):
        return {}
    axes = enumerate(_AXES[: lengths[0]])
    return pl.select(_use_point(pl.lit(parts).list.get(place)).alias(axis) for place, axis in axes).to_dict()

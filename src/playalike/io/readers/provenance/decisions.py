"""Another tool's graph as decisions: each agent is a seat, and its activities are what it chose."""

from collections.abc import Iterator, Mapping

import polars as pl

from playalike.core import event_log
from playalike.io.options import LogOptions
from playalike.io.readers.provenance import values
from playalike.io.readers.provenance.graph import AGENT, Graph, spread
from playalike.io.readers.provenance.layout import INPUT
from playalike.io.readers.provenance.timeline import INFLUENCE
from playalike.io.sheet import Sheet

LABEL = "act.activity"
_INPUT = rf"^(.+?)[_ ]?{INPUT}(\.[xyzw])?$"

Columns = Mapping[str, pl.Series]


def event_kinds(labels: pl.Series) -> pl.Series:
    """An event's kind is one word."""
    return labels.str.strip_chars().str.replace_all(r"[^\w-]+", "_").replace("", "activity")


def decision_sheet(name: str, graph: Graph, activities: pl.DataFrame, options: LogOptions) -> Sheet:
    """`activities` is the graph's timeline, and at least one of them has an agent."""
    agents = graph.of_type(AGENT).filter(pl.col("vertex").is_in(activities["agent"].implode()))
    seats = agents.select(agent="vertex").with_row_index("seat")
    activities = activities.join(seats, on="agent", how="left", maintain_order="left")
    state, inputs = _state_and_inputs(name, graph, activities, agents)
    deciding = _frames(activities, inputs) if inputs else _single_activities(activities)
    rows = deciding.unique("row", keep="first", maintain_order=True).sort("row")

    def latest(column: pl.Series) -> pl.Series:
        own = deciding.select("row", value=column.gather(deciding["event"]))
        return own.group_by("row").agg(pl.col("value").drop_nulls().last()).sort("row")["value"]

    columns = {"step": rows["step"], "seat": rows["seat"], "time": rows["time"]}
    columns |= {key: column.gather(rows["seat"]) for key, column in _players(graph, agents, options).items()}
    label = {} if options.action and rows["label"].n_unique() == 1 else {LABEL: rows["label"]}
    columns |= {f"act.{key}": latest(column) for key, column in inputs.items()} or label
    for key, column in state.items():
        own, opening = latest(column.head(activities.height)), column.tail(agents.height)
        columns |= {f"obs.{key}": _known_before(rows["seat"], own, opening), f"after.{key}": own}
    columns |= dict(_influences(name, graph, deciding, rows.height))
    columns[event_log.EVENT_LOG] = _events(activities, deciding, rows.height)
    table = pl.DataFrame({key: column for key, column in columns.items() if column.count()})
    return Sheet(name, table, rows["line"], "line", frozenset({LABEL}))


def _state_and_inputs(
    name: str, graph: Graph, activities: pl.DataFrame, agents: pl.DataFrame
) -> tuple[Columns, Columns]:
    """A value for each activity and then for each agent. `XInput` is the input `X`."""
    attributes = graph.attributes.with_columns(pl.col("name").str.strip_chars())
    acting = attributes.join(activities.drop_nulls("seat"), on="vertex", how="semi")["name"].unique()
    used = attributes.filter(pl.col("name").is_in([key for key in acting if not values.is_identifier(key)]))
    vertices = pl.concat([activities.select("vertex"), agents.select("vertex")])
    fields = values.fields(spread(name, used, vertices))
    names = pl.Series(list(fields), dtype=pl.String)
    controls = dict(zip(names, names.str.replace(_INPUT, "${1}${2}"), strict=True))
    state = {key: column for key, column in fields.items() if controls[key] == key}
    inputs = {
        controls[key]: column.head(activities.height) for key, column in fields.items() if key not in state
    }
    return state, {key: column for key, column in inputs.items() if column.count()}


def _frames(activities: pl.DataFrame, inputs: Columns) -> pl.DataFrame:
    """The activities that carry inputs, with their `step` and `row`. A frame may have made several."""
    has_input = pl.any_horizontal(column.is_not_null() for column in inputs.values())
    deciding = activities.filter(has_input & pl.col("seat").is_not_null())
    step = (pl.col("time") != pl.col("time").shift()).fill_null(True).cum_sum() - 1
    return deciding.with_columns(step=step).with_columns(row=pl.struct("step", "seat").rank("dense") - 1)


def _single_activities(activities: pl.DataFrame) -> pl.DataFrame:
    """Those of one date share a step, until an agent acts again or one of them causes another."""
    deciding, steps = activities.drop_nulls("seat"), list[int]()
    step, began, first_event, seated = -1, None, 0, set[int]()
    for event, when, seat, cause in deciding.select("event", "when", "seat", "cause").iter_rows():
        if when != began or seat in seated or (cause is not None and cause >= first_event):
            step, began, first_event, seated = step + 1, when, event, set()
        seated.add(seat)
        steps.append(step)
    return deciding.with_columns(step=pl.Series(steps)).with_row_index("row")


def _players(graph: Graph, agents: pl.DataFrame, options: LogOptions) -> Columns:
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


def _known_before(seats: pl.Series, own: pl.Series, opening: pl.Series) -> pl.Series:
    """PinGU reads an activity's attributes as it happens, so they may give it away. The last ones cannot."""
    table = pl.DataFrame({"seat": seats, "own": own, "opening": opening.gather(seats)})
    return table.select(pl.coalesce(pl.col("own").shift().forward_fill().over("seat"), "opening")).to_series()


def _influences(
    name: str, graph: Graph, deciding: pl.DataFrame, height: int
) -> Iterator[tuple[str, pl.Series]]:
    """What befell each row. What it went on to cause may only be known after the next decision."""
    edges = graph.related(INFLUENCE).with_columns(value=values.number(pl.col("value"))).drop_nulls("value")
    felt = edges.join(deciding.select("vertex", "row"), left_on="source", right_on="vertex")
    sums = felt.group_by(vertex="row", name="influence").agg(pl.sum("value")).sort("name")
    rows = pl.select(vertex=pl.int_range(height).cast(sums["vertex"].dtype))
    for influence, column in spread(name, sums, rows).items():
        yield f"after.influence.{influence}", column.fill_null(0)


def _events(activities: pl.DataFrame, deciding: pl.DataFrame, height: int) -> pl.Series:
    """An activity that is no decision is kept by the decision before it."""
    placed = activities.join(deciding.select("event", "row"), on="event", how="left", maintain_order="left")
    row = pl.col("row").forward_fill().backward_fill()
    return event_log.column_of(
        placed.with_columns(row, id="event", kind=event_kinds(placed["label"])), height
    )

"""A provenance graph as tables of the file's own text."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from playalike.core.errors import InputError
from playalike.io import limits

ROOT = "provenancedata"
AGENT, ACTIVITY, ENTITY = "Agent", "Activity", "Entity"
NEUTRAL = "Neutral"
"""The label of an edge that is no influence."""
OBJECT = "ObjectID"
"""The attribute in which PinGU names the object in the game that a vertex is about."""

VERTEX_TAGS = {"id": "ID", "type": "type", "label": "label", "date": "date"}
EDGE_TAGS = {
    "id": "ID",
    "type": "type",
    "label": "label",
    "value": "value",
    "source": "sourceID",
    "target": "targetID",
}
ATTRIBUTE_TAGS = {"name": "name", "value": "value"}

_RELATION = r"(?i)^(was[a-z]+(by|with|to|from)|used|actedonbehalfof)$"
_NONE = -1
"""As an index, it finds a null that is added at the end."""
_ALWAYS_ALLOWED_CELLS = 2_000_000
_CELLS_FOR_EACH_ATTRIBUTE = 50


@dataclass(frozen=True, eq=False)
class Graph:
    """Each table has a column for each of its tags, and `rest`: any other elements, as markup."""

    vertices: pl.DataFrame
    """Also `vertex`, a number that is unique in the graph, and the `line` where it was read."""
    attributes: pl.DataFrame
    """Also the `vertex` that each belongs to. Those of an edge are in its `rest`."""
    edges: pl.DataFrame
    """From the effect, the later or the owned, to the cause, the earlier or the owner."""

    def of_type(self, wanted: str) -> pl.DataFrame:
        return self.vertices.filter(pl.col("type").str.to_lowercase() == wanted.lower())

    @cached_property
    def links(self) -> pl.DataFrame:
        """The edges that join two vertices: `source`, `target`, `relation`, `influence` and `value`.

        The ends are the vertices' numbers, and the relation is in lower case.
        """
        kind, label = pl.col("type").str.strip_chars(), pl.col("label").str.strip_chars()
        # Some versions of PinGU write each of the two in the other's place.
        is_swapped = label.str.contains(_RELATION) & ~kind.str.contains(_RELATION)
        ids, numbers = self.vertices["id"], self.vertices["vertex"]
        return self.edges.select(
            pl.col("source", "target").replace_strict(ids, numbers, default=None, return_dtype=pl.UInt32),
            relation=pl.when(is_swapped).then(label).otherwise(kind).str.to_lowercase(),
            influence=pl.when(is_swapped).then(kind).otherwise(label),
            value="value",
        ).drop_nulls(["source", "target"])

    def related(self, *beginnings: str) -> pl.DataFrame:
        """The links whose relation begins in one of these ways, since the endings vary."""
        relation = pl.col("relation")
        return self.links.filter(pl.any_horizontal(relation.str.starts_with(b.lower()) for b in beginnings))

    def attribute(self, vertices: pl.DataFrame, name: str) -> pl.Series:
        """One attribute's value for each of these vertices, or null."""
        found = self.attributes.filter(name=name).unique("vertex", keep="last")
        return vertices.select("vertex").join(found, on="vertex", how="left", maintain_order="left")["value"]


def pivot_attributes(name: str, attributes: pl.DataFrame, vertices: pl.DataFrame) -> dict[str, pl.Series]:
    """For each attribute that any of these vertices has, in the order of the file, the values of all."""
    # By numbers alone, since joining and grouping the text would take several times its memory.
    owners, wanted = attributes["vertex"].to_numpy(), vertices["vertex"].to_numpy()
    places = np.full(max(owners.max(initial=0), wanted.max(initial=0)) + 1, _NONE, np.int32)
    places[wanted] = np.arange(len(wanted))
    sources = np.flatnonzero(places[owners] != _NONE)
    names = attributes["name"].cast(pl.Categorical).gather(sources)
    distinct = names.unique(maintain_order=True).cast(pl.String)
    _check_size(name, len(wanted), len(distinct), len(sources))
    table = np.full((len(distinct), len(wanted)), _NONE, np.int32)
    table[names.cast(pl.Enum(distinct)).to_physical().to_numpy(), places[owners[sources]]] = sources
    values = attributes["value"].extend_constant(None, 1).rechunk()
    return {attribute: values.gather(rows) for attribute, rows in zip(distinct, table, strict=True)}


def _check_size(name: str, height: int, width: int, filled: int) -> None:
    limits.check_shape(name, height, width)
    if height * width > max(_ALWAYS_ALLOWED_CELLS, _CELLS_FOR_EACH_ATTRIBUTE * filled):
        raise InputError(
            f"{name} has {width:,} attribute names, most of them on few of its {height:,} vertices, "
            "which is too sparse for a table. Record the same attributes on every activity."
        )

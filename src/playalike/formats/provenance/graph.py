"""A provenance graph as tables of the file's own text."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from playalike.core.errors import InputError
from playalike.formats import limits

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


def spread(name: str, attributes: pl.DataFrame, vertices: pl.DataFrame) -> dict[str, pl.Series]:
    """For each attribute that any of these vertices has, in the order of the file, the values of all."""
    places = vertices.select("vertex").with_row_index("place")
    found = attributes.select("vertex", "name", "value").join(places, on="vertex", maintain_order="left")
    width = found["name"].n_unique()
    limits.check_shape(name, places.height, width)
    if places.height * width > max(_ALWAYS_ALLOWED_CELLS, _CELLS_FOR_EACH_ATTRIBUTE * found.height):
        raise InputError(
            f"{name} has {width:,} attribute names, most of them on few of its {places.height:,} vertices, "
            "which is too sparse for a table. Record the same attributes on every activity."
        )
    columns = {}
    for (attribute,), part in found.drop("vertex").partition_by("name", as_dict=True).items():
        # -1 is the null that is added at the end.
        sources = np.full(places.height, -1)
        sources[part["place"].to_numpy()] = np.arange(part.height)
        columns[str(attribute)] = part["value"].extend_constant(None, 1).gather(sources)
    return columns

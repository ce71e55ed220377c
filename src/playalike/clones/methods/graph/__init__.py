"""The acting graph: situations, and what a player did in them (from Nakazawa's thesis)."""

from playalike.clones.methods.graph.model import GraphModel
from playalike.clones.methods.graph.settings import GraphSettings

__all__ = ["GraphModel", "GraphSettings"]

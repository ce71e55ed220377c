"""Deep Player Behavior Models: a small network for each player (Pfau and others, CHI 2020)."""

from playalike.clones.methods.dpbm.model import DpbmModel
from playalike.clones.methods.dpbm.settings import DpbmSettings

__all__ = ["DpbmModel", "DpbmSettings"]

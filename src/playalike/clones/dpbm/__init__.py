"""Deep Player Behavior Models: a small network for each player (Pfau and others, CHI 2020)."""

from playalike.clones.dpbm.model import DpbmModel
from playalike.clones.dpbm.settings import DpbmSettings

__all__ = ["DpbmModel", "DpbmSettings"]

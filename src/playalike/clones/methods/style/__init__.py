"""One network shared by all players, with a vector for each and a memory of the match."""

from playalike.clones.methods.style.model import StyleModel

__all__ = ["StyleModel"]

"""Finds which columns of a log are places and directions. Names are hints, which the data must confirm."""

from playalike.clones.geometry.finding import find_geometry

__all__ = ["find_geometry"]

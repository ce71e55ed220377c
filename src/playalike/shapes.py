"""What a game's picture is made of."""

from playalike.core.shapes import (
    Box,
    Disc,
    Glow,
    Group,
    Label,
    Limb,
    Name,
    Oval,
    Picture,
    Polygon,
    Ring,
    Wash,
)

__all__ = [
    "Box",
    "Disc",
    "Glow",
    "Group",
    "Label",
    "Limb",
    "Name",
    "Oval",
    "Picture",
    "Polygon",
    "Ring",
    "Wash",
]

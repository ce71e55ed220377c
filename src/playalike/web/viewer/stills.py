"""A picture as pixels. `web/static/paint.js` does the same in a browser."""

import cmath
import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from playalike.shapes import Box, Disc, Glow, Label, Limb, Oval, Picture, Polygon, Ring, Shape, Wash
from playalike.sim.sketch import named

OVERSAMPLING = 2
"""Pillow draws hard edges, so a picture is drawn larger and then shrunk."""
BACKGROUND = "#0d0f16"
OUTLINE = 0.11
"""Of the size of the text."""
ARC_POINTS = 13
FONTS = ("DejaVuSans-Bold.ttf", "arialbd.ttf", "Arial Bold.ttf")

Colour = tuple[int, ...]


def still(picture: Picture, width: int, names: Sequence[str] = ()) -> Image.Image:
    """`width` pixels wide, with `names` for the seats."""
    height = max(round(width * picture.height / picture.width), 1)
    canvas = _Canvas((width * OVERSAMPLING, height * OVERSAMPLING), width * OVERSAMPLING / picture.width)
    for shape in picture.flat():
        canvas.paint(named(shape, names))
    return canvas.image.reduce(OVERSAMPLING)


class _Canvas:
    def __init__(self, size: tuple[int, int], unit: float) -> None:
        self.image, self._unit = Image.new("RGB", size, BACKGROUND), unit
        self._pen = ImageDraw.Draw(self.image, "RGBA")

    def paint(self, shape: Shape) -> None:
        pen, unit = self._pen, self._unit
        match shape:
            case Box(x, y, width, height, colour, corner):
                if box := self._box(x, y, x + width, y + height):
                    pen.rounded_rectangle(
                        box, max(int(min(corner, width / 2, height / 2) * unit), 0), _rgba(colour)
                    )
            case Wash(x, y, width, height, top, bottom):
                if box := self._box(x, y, x + width, y + height):
                    self._lay(_wash(box[2] - box[0] + 1, box[3] - box[1] + 1, top, bottom), box)
            case Disc(x, y, radius, colour):
                self.paint(Oval(x, y, radius, radius, colour))
            case Oval(x, y, x_radius, y_radius, colour):
                if box := self._box(x - x_radius, y - y_radius, x + x_radius, y + y_radius):
                    pen.ellipse(box, _rgba(colour))
            case Glow(x, y, radius, colour):
                if box := self._box(x - radius, y - radius, x + radius, y + radius):
                    self._lay(_glow(box[2] - box[0] + 1, colour), box)
            case Ring(x, y, radius, thickness, colour):
                outer = radius + thickness / 2
                if box := self._box(x - outer, y - outer, x + outer, y + outer):
                    pen.ellipse(box, outline=_rgba(colour), width=max(round(thickness * unit), 0))
            case Limb():
                pen.polygon([(at.real * unit, at.imag * unit) for at in _outline(shape)], _rgba(shape.colour))
            case Polygon(corners, colour) if len(corners) >= 6:
                pen.polygon([float(at) * unit for at in corners], _rgba(colour))
            case Label() if shape.text and shape.size * unit >= 1:
                self._write(shape)

    def _box(self, *edges: float) -> tuple[int, int, int, int] | None:
        """The first and last pixels within these edges, if there are any."""
        left, top, right, bottom = (round(edge * self._unit) for edge in edges)
        return (left, top, right - 1, bottom - 1) if left < right and top < bottom else None

    def _lay(self, patch: Image.Image, box: tuple[int, int, int, int]) -> None:
        self.image.paste(patch, box[:2], patch)

    def _write(self, label: Label) -> None:
        # Text takes no notice of a colour's opacity, so it is written on a patch that is then laid on.
        font, stroke = _font(round(label.size * self._unit)), round(label.size * self._unit * OUTLINE)
        text = " ".join(label.text.splitlines())
        left, top, right, bottom = map(int, font.getbbox(text, stroke_width=stroke, anchor="mm"))
        x, y = round(label.x * self._unit), round(label.y * self._unit)
        for colour, width in ((label.outline, stroke), (label.colour, 0)):
            if colour:
                *rgb, opacity = _rgba(colour)
                mask = Image.new("L", (right - left + 1, bottom - top + 1))
                ImageDraw.Draw(mask).text((-left, -top), text, opacity, font, "mm", stroke_width=width)
                self.image.paste(tuple(rgb), (x + left, y + top), mask)


def _outline(limb: Limb) -> list[complex]:
    start, end = complex(limb.x, limb.y), complex(limb.end_x, limb.end_y)
    heading = cmath.phase(end - start)
    # How far round from the heading the straight sides touch the two discs.
    touch = math.acos(min(max((limb.radius - limb.end_radius) / (abs(end - start) or 1e-9), -1), 1))
    return [
        centre + cmath.rect(max(radius, 0), heading + first + sweep * point / (ARC_POINTS - 1))
        for centre, radius, first, sweep in (
            (end, limb.end_radius, -touch, 2 * touch),
            (start, limb.radius, touch, math.tau - 2 * touch),
        )
        for point in range(ARC_POINTS)
    ]


@lru_cache(4096)
def _rgba(colour: str) -> Colour:
    found = ImageColor.getcolor(colour, "RGBA")
    assert isinstance(found, tuple)
    return found


@lru_cache(32)
def _wash(width: int, height: int, top: str, bottom: str) -> Image.Image:
    column = np.linspace(_rgba(top), _rgba(bottom), height).round().astype(np.uint8)
    return Image.fromarray(column[:, None]).resize((width, height), Image.Resampling.NEAREST)


@lru_cache(128)
def _glow(size: int, colour: str) -> Image.Image:
    along = np.linspace(-1, 1, size)
    patch = np.full((size, size, 4), _rgba(colour), np.uint8)
    patch[..., 3] = patch[..., 3] * (1 - np.hypot(along, along[:, None])).clip(0)
    return Image.fromarray(patch)


@lru_cache(64)
def _font(size: int) -> ImageFont.FreeTypeFont:
    for name in FONTS:
        try:
            return ImageFont.truetype(name, size)
        except OSError:
            continue
    own = ImageFont.load_default(size)
    assert isinstance(own, ImageFont.FreeTypeFont)
    return own

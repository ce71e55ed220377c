"""Draws a clip of a recorded match for `web/static/stage.js`, with the watched seat marked and no names."""

import gzip
import re
import struct
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from playalike.core.errors import check_version
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.games.art.colours import GOLD, INK
from playalike.shapes import Box, Disc, Group, Label, Limb, Name, Picture, Polygon, Shape
from playalike.sim.replay import scripts
from playalike.sim.sketch import Sketcher

if TYPE_CHECKING:
    # It would load Numba, which serving a study does without.
    from playalike.studies.clips.stretches import ClipTiming

FORMAT = 1
_JSON = TypeAdapter[Any](Any)
"""It writes numbers several times as fast as the standard library."""
_GZIP_WITH_COMMENT = b"\x1f\x8b\x08\x10\0\0\0\0\0\xff"
"""A header with no name, time or system, after which come a comment and a zero."""

WATCH, OTHER = "WATCH", "other"
FIGURE = re.compile(r"(?:player|boxer|fighter|wizard|cook) (\d+)(?: .*)?")
"""The key of the group that draws a seat's figure."""
ARROW, GAP = 0.055, 0.04
"""Its height and its distance from the figure, as shares of the picture's height."""


def render_film(game: Game, match: Plays, seat: int, start: int, timing: "ClipTiming") -> bytes:
    """A clip as JSON."""
    sketcher, before, frames = Sketcher(), dict[str, Group](), []
    for picture in _replay_pictures(game, match, start, timing):
        shown = mark_seat(_hide_score(picture, game), seat)
        # The sketcher leaves out a group only if it is the very object that it was given before.
        parts = [
            before[p.key] if isinstance(p, Group) and before.get(p.key) == p else p for p in shown.shapes
        ]
        before = {part.key: part for part in parts if isinstance(part, Group)}
        frames.append(_JSON.dump_json(sketcher.sketch(Picture(shown.width, shown.height, tuple(parts)))))
    seconds = round(timing.stride * timing.tick_seconds, 6)
    return b'{"format":%d,"step_seconds":%a,"frames":[%b]}' % (FORMAT, seconds, b",".join(frames))


def pack_alike(paths: Sequence[Path]) -> None:
    """Compress films in place, so that all have one size both before and after."""
    longest = max(path.stat().st_size for path in paths)
    bodies = []
    for path in paths:
        text = path.read_bytes().ljust(longest)
        bodies.append(zlib.compress(text, wbits=-15) + struct.pack("<II", zlib.crc32(text), longest % 2**32))
    largest = max(map(len, bodies))
    for path, body in zip(paths, bodies, strict=True):
        path.write_bytes(_GZIP_WITH_COMMENT + b" " * (largest - len(body)) + b"\0" + body)


def check_not_newer(path: Path) -> None:
    """A film that cannot be unpacked passes here, and is reported by the page that shows it."""
    try:
        with gzip.open(path) as packed:
            opening = packed.read(32)
    except (OSError, EOFError, zlib.error):
        return
    if stated := re.match(rb'{"format": ?(\d+)', opening):
        check_version(path, int(stated[1]), FORMAT)


def _hide_score(picture: Picture, game: Game) -> Picture:
    """A running total would tell a strong bot from a person before the clip had begun."""
    kept = (
        part
        for part in picture.shapes
        if not (isinstance(part, Label) and part.text.lower().startswith(game.score_name))
    )
    return replace(picture, shapes=tuple(kept))


def _replay_pictures(game: Game, match: Plays, start: int, timing: "ClipTiming") -> Iterator[Picture]:
    (script,) = scripts(game, match)
    state = script.start()
    for step in range(start + timing.steps):
        game.step(state, script.actions(step))
        if step >= start and (step - start + 1) % timing.stride == 0:
            yield game.picture(state[0])


def mark_seat(picture: Picture, seat: int) -> Picture:
    parts: list[Shape | Group] = []
    arrows = []
    for part in picture.shapes:
        if not isinstance(part, Group):
            parts += _hide_names([part], seat)
            continue
        # A group that stays the very same object is stored only once.
        has_name = any(isinstance(shape, Name) for shape in part.shapes)
        parts.append(Group(part.key, _hide_names(part.shapes, seat)) if has_name else part)
        if (found := FIGURE.fullmatch(part.key)) and int(found[1]) == seat:
            arrows.append(Group(f"arrow {part.key}", _draw_arrow(part.shapes, picture.height)))
    return replace(picture, shapes=(*parts, *arrows))


def _hide_names(shapes: Sequence[Shape], seat: int) -> Iterator[Shape]:
    for shape in shapes:
        if not isinstance(shape, Name):
            yield shape
        elif shape.seat != seat:
            yield Label(shape.x, shape.y, OTHER, shape.size, shape.colour, shape.outline)
        else:
            size = 1.2 * shape.size
            yield Box(shape.x - 2.6 * size, shape.y - 0.75 * size, 5.2 * size, 1.5 * size, GOLD, 0.3 * size)
            yield Label(shape.x, shape.y, WATCH, size, INK)


def _draw_arrow(figure: Sequence[Shape], height: float) -> Iterator[Shape]:
    tops = [(shape.x, shape.y - shape.radius) for shape in figure if isinstance(shape, Disc | Limb)]
    if not tops:
        return
    size = ARROW * height
    # The median stays with the body when an arm or a leg flies out.
    x, tip = median(x for x, _ in tops), max(min(y for _, y in tops) - GAP * height, 1.2 * size)
    for grown, colour in ((0.16 * size, INK), (0.0, GOLD)):
        half, top = 0.6 * size + 1.7 * grown, tip - size - grown
        yield Polygon((x - half, top, x + half, top, x, tip + 1.9 * grown), colour)

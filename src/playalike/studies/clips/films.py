"""A clip of a recorded match as sketches, which a browser plays with `web/static/stage.js`."""

import gzip
import re
import struct
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from playalike.core.errors import check_version
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.shapes import Group, Label, Picture
from playalike.sim.replay import scripts
from playalike.sim.sketch import Sketcher
from playalike.studies.clips.marker import marked

if TYPE_CHECKING:
    # It would load Numba, which serving a study does without.
    from playalike.studies.clips.stretches import ClipTiming

FORMAT = 1
_JSON = TypeAdapter[Any](Any)
"""It writes numbers several times as fast as the standard library."""
_GZIP_WITH_COMMENT = b"\x1f\x8b\x08\x10\0\0\0\0\0\xff"
"""A header with no name, time or system, after which come a comment and a zero."""


def film(game: Game, match: Plays, seat: int, start: int, pace: "ClipTiming") -> bytes:
    """As JSON."""
    sketcher, before, frames = Sketcher(), dict[str, Group](), []
    for picture in _pictures(game, match, start, pace):
        shown = marked(_unscored(picture, game), seat)
        # The sketcher leaves out a group only if it is the very object that it was given before.
        parts = [
            before[p.key] if isinstance(p, Group) and before.get(p.key) == p else p for p in shown.shapes
        ]
        before = {part.key: part for part in parts if isinstance(part, Group)}
        frames.append(_JSON.dump_json(sketcher.sketch(Picture(shown.width, shown.height, tuple(parts)))))
    seconds = round(pace.stride * pace.tick_seconds, 6)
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


def _unscored(picture: Picture, game: Game) -> Picture:
    """A running total would tell a strong bot from a person before the clip had begun."""
    kept = (
        part
        for part in picture.shapes
        if not (isinstance(part, Label) and part.text.lower().startswith(game.score_name))
    )
    return replace(picture, shapes=tuple(kept))


def _pictures(game: Game, match: Plays, start: int, pace: "ClipTiming") -> Iterator[Picture]:
    (script,) = scripts(game, match)
    state = script.start()
    for step in range(start + pace.steps):
        game.step(state, script.actions(step))
        if step >= start and (step - start + 1) % pace.stride == 0:
            yield game.picture(state[0])

"""A stretch of a recorded match as an MP4 or a GIF."""

import math
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import Image

from playalike._util.files import replacing
from playalike._util.outputs import Output, opens_with
from playalike._util.progress import stage
from playalike.core.errors import InputError, counted
from playalike.web.viewer.reel import Reel
from playalike.web.viewer.stills import still

USUAL_WIDTH = 640
SHORTEST_FRAME = {".gif": 0.04, ".mp4": 1 / 61}
"""In seconds. Steps that come faster are skipped."""
MOST_GIF_PIXELS = 400_000_000
"""A GIF's frames are all held in memory."""
PALETTE_FRAMES = 12
_COMMENT = "playalike"
CLIP = Output("a clip", opens_with(rb"(GIF8|....ftyp).*" + _COMMENT.encode()))


def check_clip(path: Path) -> str:
    """Returns the path's suffix, or raises if no such clip can be written."""
    if (suffix := path.suffix.lower()) not in SHORTEST_FRAME:
        raise InputError(f"{path}: a clip must end in .mp4 or .gif.")
    if suffix == ".mp4" and find_spec("imageio_ffmpeg") is None:
        raise InputError(
            'An MP4 needs an encoder. Save a .gif, or get one with: pip install "playalike[video]"'
        )
    return suffix


def save_clip(reel: Reel, moments: range, path: Path, width: int = USUAL_WIDTH) -> int:
    """Gives the number of frames."""
    suffix = check_clip(path)
    moments = moments[:: math.ceil(SHORTEST_FRAME[suffix] / reel.step_seconds)]
    if not moments:
        raise InputError(f"The clip would be empty: the match has steps {reel.steps[0]} to {reel.steps[-1]}.")
    with stage(f"Drawing {counted(len(moments), 'frame')}") as report, replacing(path) as scratch:

        def frames(some: range) -> Iterator[Image.Image]:
            for done, picture in enumerate(reel.pictures(some)):
                report(done / len(moments))
                yield still(picture, width, reel.names)

        seconds = moments.step * reel.step_seconds
        if suffix == ".mp4":
            _write_mp4(frames(moments), seconds, scratch)
        else:
            palette = _palette(list(frames(moments[:: -(-len(moments) // PALETTE_FRAMES)])), len(moments))
            _write_gif(frames(moments), palette, seconds, len(moments), scratch)
    return len(moments)


def _palette(samples: list[Image.Image], frames: int) -> Image.Image:
    """One palette for all frames keeps what stands still from flickering, and from being stored again."""
    if frames > (most := MOST_GIF_PIXELS // math.prod(samples[0].size)):
        raise InputError(
            f"A GIF of this size can have {most:,} frames, not {frames:,}. Save less, or an .mp4."
        )
    return Image.fromarray(np.vstack([np.asarray(sample) for sample in samples])).quantize(
        255, Image.Quantize.MEDIANCUT, kmeans=2
    )


def _write_gif(
    frames: Iterator[Image.Image], palette: Image.Image, seconds: float, count: int, path: Path
) -> None:
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    # A GIF counts in hundredths of a second, so the frames share out what is left over.
    durations = 10 * np.diff((100 * seconds * np.arange(count + 1)).round())
    first.save(
        path, "GIF", save_all=True, append_images=rest, duration=durations.tolist(), loop=0, comment=_COMMENT
    )


def _write_mp4(frames: Iterator[Image.Image], seconds: float, path: Path) -> None:
    """imageio-ffmpeg's own writer would not say that the encoder has failed."""
    from imageio_ffmpeg import get_ffmpeg_exe

    first = next(frames)
    command = [get_ffmpeg_exe(), "-v", "fatal", "-xerror", "-y", "-f", "rawvideo", "-pix_fmt", "rgb24"]
    command += ["-s", f"{first.width}x{first.height}", "-r", f"{1 / seconds:.2f}", "-i", "-"]
    # H.264 needs sides of even length.
    command += [
        "-vf",
        "pad=ceil(iw/2)*2:ceil(ih/2)*2",
        "-c:v",
        "libx264",
        "-pix_fmt",
        "yuv420p",
        "-crf",
        "20",
    ]
    command += ["-metadata", f"comment={_COMMENT}", "-movflags", "+faststart", "-f", "mp4", path.absolute()]
    with suppress(BrokenPipeError), subprocess.Popen(command, stdin=subprocess.PIPE) as encoder:
        assert encoder.stdin is not None
        encoder.stdin.writelines(frame.tobytes() for frame in chain([first], frames))
    if encoder.wait():
        raise OSError("ffmpeg stopped, as it does when the disk is full")

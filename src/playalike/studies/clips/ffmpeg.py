"""Reading and writing videos with ffmpeg."""

import errno
import os
import re
import shutil
import struct
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from playalike.core.errors import InputError

NO_TIME = -(2**63)


@dataclass(frozen=True)
class Video:
    path: Path
    width: int
    height: int
    """As it is shown: upright, and in square pixels."""
    seconds: float
    frames: int
    has_sound: bool

    @property
    def rate(self) -> int:
        return max(round(self.frames / self.seconds), 1)


@dataclass(frozen=True)
class Encoding:
    width: int
    height: int
    rate: int
    frames: int
    sound: bool


def probe(path: Path) -> Video:
    """Goes by the frames' times, as the header's length may be missing or be that of the sound."""
    done = _run(path, [*_input(path), "-map", "0:V:0", "-c", "copy", "-f", "framecrc", "-"], "info")
    heads = dict(re.findall(r"^#(\w+) 0: (\S+)", done.stdout, re.MULTILINE))
    packets = [[int(n) for n in row] for row in re.findall(r"^0, *(\S+), *(\S+), *(\d+),", done.stdout, re.M)]
    spans = [(at := decoded if shown == NO_TIME else shown, at + lasts) for decoded, shown, lasts in packets]
    width, height = map(int, heads.get("dimensions", "0x0").split("x"))
    if len(spans) < 2 or not width or max(spans)[1] <= max(min(spans)[0], 0):
        raise _unreadable(path, "it has no moving picture")
    seconds = float((max(spans)[1] - max(min(spans)[0], 0)) * Fraction(heads["tb"]))
    width = round(width * (Fraction(heads.get("sar", "1").replace("/0", "/1")) or 1))
    if re.search(r"rotation of -?(90|270)\b", done.stderr):
        width, height = height, width
    has_sound = bool(re.search(r"^ *Stream #0:.*: Audio:", done.stderr, re.MULTILINE))
    return Video(path, width, height, seconds, len(spans), has_sound)


def encode(video: Video, start: float, form: Encoding, path: Path) -> None:
    scale = min(form.width / video.width, form.height / video.height)
    width, height = (max(2 * round(side * scale / 2), 2) for side in (video.width, video.height))
    filters = (
        # A last frame may be a little short, so it is held for a moment.
        f"fps={form.rate}:start_time=0,tpad=stop_mode=clone:stop_duration=0.5,trim=end_frame={form.frames},"
        f"scale={width}:{height}:out_color_matrix=bt709:out_range=tv,format=yuv420p,"
        f"pad={form.width}:{form.height}:-1:-1,setsar=1,"
        "setparams=field_mode=prog:range=tv:color_primaries=bt709:color_trc=bt709:colorspace=bt709"
    )
    inputs, sound = ["-ss", f"{start:.4f}", *_input(video.path)], []
    if form.sound:
        inputs += [] if video.has_sound else ["-f", "lavfi", "-i", "anullsrc"]
        level = f"aresample=48000:first_pts=0,apad,atrim=end_sample={48000 * form.frames // form.rate}"
        sound = ["-map", "0:a:0" if video.has_sound else "1:a:0", "-af", level, "-ac", "2", "-c:a", "aac"]
    picture = ["-map", "0:V:0", "-vf", filters, "-r", str(form.rate), "-chroma_sample_location", "left"]
    codec = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "23", "-maxrate", "2M", "-bufsize", "4M"]
    # Units of type 6 carry captions and other remarks over from the original.
    bare = ["-map_metadata", "-1", "-map_chapters", "-1", "-bsf:v", "filter_units=remove_types=6"]
    whole = ["-fflags", "+bitexact", "-movflags", "+faststart", "-f", "mp4", f"file:{path.absolute()}"]
    _run(video.path, [*inputs, *picture, *sound, *codec, *bare, *whole])
    with suppress(InputError):
        if probe(path).frames == form.frames:
            return
    raise _unreadable(video.path, f"frames are missing after second {start:.0f}")


def pad_alike(paths: Sequence[Path]) -> None:
    """Give MP4 files one size, with a box at the end that players skip."""
    size = max(path.stat().st_size for path in paths) + 8
    for path in paths:
        lacking = size - path.stat().st_size
        with path.open("ab") as file:
            file.write(struct.pack(">I4s", lacking, b"free") + bytes(lacking - 8))


def find_ffmpeg() -> str:
    with suppress(ImportError, RuntimeError):
        from imageio_ffmpeg import get_ffmpeg_exe

        return str(get_ffmpeg_exe())
    if found := shutil.which("ffmpeg"):
        return found
    raise InputError('Cutting videos needs ffmpeg. Get it with: pip install "playalike[video]"')


def _input(path: Path) -> list[str]:
    """No name is taken for an option or an address, and no playlist leads off this machine."""
    return ["-protocol_whitelist", "file", "-i", f"file:{path.absolute()}"]


def _run(path: Path, arguments: Sequence[str], level: str = "error") -> subprocess.CompletedProcess[str]:
    command = [find_ffmpeg(), "-nostdin", "-hide_banner", "-nostats", "-v", f"level+{level}", *arguments]
    quiet = os.environ | {"AV_LOG_FORCE_NOCOLOR": "1"}
    done = subprocess.run(
        command, capture_output=True, encoding="utf-8", errors="replace", env=quiet, check=False
    )
    if done.returncode and (full := os.strerror(errno.ENOSPC)) in done.stderr:
        raise OSError(errno.ENOSPC, full)
    if done.returncode:
        causes = re.findall(r"\[(?:error|fatal)\] (.+)", done.stderr) or ["ffmpeg stopped"]
        is_mute = "matches no streams" in done.stderr
        raise _unreadable(path, "it has no moving picture" if is_mute else causes[0].strip().rstrip("."))
    done.stderr = done.stderr.replace("[info] ", "")
    return done


def _unreadable(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path} cannot be read as a video: {cause}. It may be damaged. Save it again, or leave it out."
    )

"""What the researcher names: `[CONDITION=]PATH`, of logs or of videos."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from playalike._util.places import is_url
from playalike.core.errors import InputError
from playalike.io.readers.registry import by_suffix

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".ogv", ".gif"),
    *(".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".vob", ".3gp", ".mxf", ".y4m", ".nut", ".dv"),
)


@dataclass(frozen=True)
class ClipSource:
    path: Path
    condition: str = ""

    def files(self) -> list[Path]:
        """Hidden ones are left out: a Mac puts a `._` file beside each video that it copies."""
        if not self.path.is_dir():
            return [self.path]
        found = (file for file in self.path.rglob("*") if file.is_file())
        return sorted(f for f in found if not any(p.startswith(".") for p in f.relative_to(self.path).parts))

    def videos(self) -> list[Path]:
        return [file for file in self.files() if file.suffix.lower() in VIDEO_SUFFIXES]


def parse_sources(texts: Sequence[str]) -> list[ClipSource]:
    if not texts:
        raise InputError("Clips are cut from logs or videos. Name some, as in: human=people.csv bot=bots.csv")
    return list(dict.fromkeys(map(_parse_source, texts)))


def are_videos(sources: Sequence[ClipSource]) -> bool:
    videos = [source for source in sources if source.videos()]
    if videos and (others := [source for source in sources if source not in videos]):
        if others[0].path.is_dir() and not any(map(by_suffix, others[0].files())):
            raise InputError(f"There are no videos in {others[0].path}. Put some there, or leave it out.")
        raise InputError(
            f"{videos[0].path} is video and {others[0].path} is not, and judges could tell the two apart. "
            "Give only logs or only videos. `playalike view` saves a recorded match as a video."
        )
    return bool(videos)


def _parse_source(text: str) -> ClipSource:
    # A condition may hold an `=` too, as in `bot+reaction=0.3`, so the split is where a path exists.
    splits = [("", text), *((text[:at], text[at + 1 :]) for at, mark in enumerate(text) if mark == "=")]
    for condition, place in splits:
        if is_url(place):
            return ClipSource(Path(place), condition.strip())
        if place and os.path.exists(path := os.path.expanduser(place)):  # noqa: PTH110, PTH111
            return ClipSource(Path(path), condition.strip())
    condition, place = splits[min(1, len(splits) - 1)]
    if not set(place) & set("*?["):
        raise InputError(f'There is no file or folder "{place}". A source is PATH or CONDITION=PATH.')
    return ClipSource(Path(place), condition.strip())

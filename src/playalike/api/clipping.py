"""Logs or videos in; the clips of a study out."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from playalike._util.files import check_folder, failing, scratch_in, sync, sync_folder
from playalike.api.viewing import pictured
from playalike.core.errors import InputError, tell
from playalike.core.game import Game
from playalike.io.options import LogOptions
from playalike.io.reading import read_plays
from playalike.sim import registry
from playalike.studies.clips.casting import SourcePlays
from playalike.studies.clips.catalogue import write_catalogue
from playalike.studies.clips.clip import CATALOGUE, FOLDER, Clip
from playalike.studies.clips.recordings import cut_recordings
from playalike.studies.clips.sources import ClipSource, are_videos, parsed
from playalike.studies.clips.videos import cut_videos
from playalike.studies.clips.wanted import ClipRequest


def make_clips(folder: Path, sources: Sequence[str], options: LogOptions, wanted: ClipRequest) -> list[Clip]:
    """Write a study's clips and their catalogue, all of them or none. A source is `[CONDITION=]PATH`."""
    named = parsed(sources)
    with _staged(folder) as scratch:
        if are_videos(named):
            made = cut_videos(named, wanted, scratch / FOLDER)
        else:
            made = cut_recordings(*_recordings(named, options), wanted, scratch / FOLDER)
        clips = [clip for clip, _ in made]
        write_catalogue(scratch, clips, [origin for _, origin in made])
    return clips


def _recordings(sources: Sequence[ClipSource], options: LogOptions) -> tuple[Game, list[SourcePlays]]:
    named, recordings = registry.find_game(options.game) if options.game else None, []
    games: dict[str, tuple[Game, Path]] = {}
    for source in sources:
        plays, game = pictured(read_plays(source.path, options, named), options.game, None)
        tell(plays.notes)
        if game is None:
            raise InputError(
                f"{source.path} is not a log of a game that playalike can draw. Name its game with --game, "
                "or give videos of the play."
            )
        games.setdefault(game.name, (game, source.path))
        recordings.append(SourcePlays(source, plays))
    if len(games) > 1:
        each = " and ".join(f"{path} of {name}" for name, (_, path) in games.items())
        raise InputError(f"The logs are of different games: {each}. A study shows one.")
    return games.popitem()[1][0], recordings


@contextmanager
def _staged(folder: Path) -> Iterator[Path]:
    """A place to write to, whose clips and catalogue move into `folder` if the block ends well."""
    check_folder(folder / FOLDER)
    if (folder / CATALOGUE).exists() or any((folder / FOLDER).glob("*")):
        raise InputError(f"{folder} has clips already, which answers may refer to. Choose another folder.")
    is_new = not folder.exists()
    try:
        with failing(folder), scratch_in(folder) as scratch:
            (scratch / FOLDER).mkdir(parents=True)
            yield scratch
            _settle(scratch / FOLDER)
            with suppress(FileNotFoundError):
                (folder / FOLDER).rmdir()
            for name in (FOLDER, CATALOGUE):
                (scratch / name).rename(folder / name)
            sync_folder(folder)
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()


def _settle(clips: Path) -> None:
    """Servers tell a file's time, and the order in which clips were made is that of their conditions."""
    now = int(clips.stat().st_mtime)
    for path in clips.iterdir():
        os.utime(path, (now, now))
        with path.open("rb+") as file:
            sync(file.fileno())
    sync_folder(clips)

"""Cutting a study's clips from logs or videos."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from playalike._util.disk import failing, scratch_in, sync, sync_folder
from playalike._util.files import check_folder
from playalike.core.errors import InputError, tell
from playalike.core.game import Game
from playalike.io.options import LogOptions
from playalike.io.reading import read_plays
from playalike.sim import registry
from playalike.sim.replay import replay
from playalike.studies.clips.catalogue import write_catalogue
from playalike.studies.clips.clip import CATALOGUE, FOLDER, Clip, ClipRequest
from playalike.studies.clips.conditions import SourcePlays
from playalike.studies.clips.recordings import cut_recordings
from playalike.studies.clips.sources import ClipSource, are_videos, parse_sources
from playalike.studies.clips.videos import cut_videos
from playalike.web.viewer.opening import find_logged_game


def make_clips(
    folder: Path, sources: Sequence[str | SourcePlays], options: LogOptions, wanted: ClipRequest
) -> list[Clip]:
    """Write a study's clips and their catalogue, all of them or none. A text is `[CONDITION=]PATH`."""
    in_memory = [source for source in sources if isinstance(source, SourcePlays)]
    texts = [source for source in sources if isinstance(source, str)]
    named = parse_sources(texts) if texts or not in_memory else []
    with _staging_clips(folder) as scratch:
        if are_videos(named):
            if in_memory:
                raise InputError("Judges could tell videos from Plays. Give only logs or only videos.")
            made = cut_videos(named, wanted, scratch / FOLDER)
        else:
            made = cut_recordings(*_read_recordings([*in_memory, *named], options), wanted, scratch / FOLDER)
        clips = [clip for clip, _ in made]
        write_catalogue(scratch, clips, [origin for _, origin in made])
    return clips


def _read_recordings(
    sources: Sequence[ClipSource | SourcePlays], options: LogOptions
) -> tuple[Game, list[SourcePlays]]:
    named, recordings = registry.find_game(options.game) if options.game else None, []
    games: dict[str, tuple[Game, Path]] = {}
    for given in sources:
        if isinstance(given, SourcePlays):
            source, plays = given.source, given.plays if named is None else replay(named, given.plays)
        else:
            source, plays = given, read_plays(given.path, options, named)
            tell(plays.notes)
        plays, game = find_logged_game(plays, options.game, None)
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
def _staging_clips(folder: Path) -> Iterator[Path]:
    """A place to write to, whose clips and catalogue move into `folder` if the block ends well."""
    check_folder(folder / FOLDER)
    if (folder / CATALOGUE).exists() or any((folder / FOLDER).glob("*")):
        raise InputError(f"{folder} has clips already, which answers may refer to. Choose another folder.")
    is_new = not folder.exists()
    try:
        with failing(folder), scratch_in(folder) as scratch:
            (scratch / FOLDER).mkdir(parents=True)
            yield scratch
            _reset_times(scratch / FOLDER)
            with suppress(FileNotFoundError):
                (folder / FOLDER).rmdir()
            for name in (FOLDER, CATALOGUE):
                (scratch / name).rename(folder / name)
            sync_folder(folder)
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()


def _reset_times(clips: Path) -> None:
    """Clips are made condition by condition, so the file times that a server sends would give them away."""
    now = int(clips.stat().st_mtime)
    for path in clips.iterdir():
        os.utime(path, (now, now))
        with path.open("rb+") as file:
            sync(file.fileno())
    sync_folder(clips)

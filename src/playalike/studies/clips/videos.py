"""Clips from the researcher's own videos, so that any game can be studied."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from playalike._util.progress import stage
from playalike.core.errors import InputError, Note, counted, listing, tell
from playalike.studies.answers import BOT, SIMULATED
from playalike.studies.clips.catalogue import Origin
from playalike.studies.clips.clip import VIDEO, Clip, ClipRequest, Kind
from playalike.studies.clips.ffmpeg import Encoding, Video, encode, pad_alike, probe
from playalike.studies.clips.selection import (
    Appearance,
    Cut,
    check_request,
    choose_cuts,
    disambiguate_players,
    warn_of_counts,
    warn_of_guessed_bots,
)
from playalike.studies.clips.sources import ClipSource

MOST_PIXELS, MOST_FRAMES_A_SECOND, FEWEST_SECONDS = 960 * 540, 30, 0.9
LOOKS: Mapping[str, Callable[[Video], str]] = {
    "resolution": lambda video: f"{video.width} by {video.height}",
    "shape": lambda video: f"{video.width / video.height:.2f} to 1",
    "frame rate": lambda video: f"{video.rate} a second",
    "sound": lambda video: "sound" if video.has_sound else "none",
}


def cut_videos(
    sources: Sequence[ClipSource], request: ClipRequest, folder: Path
) -> list[tuple[Clip, Origin]]:
    if request.detector is not None:
        raise InputError("A detector reads logs, and cannot score videos. Leave out --detector.")
    appearances = [appearance for source in sources for appearance in _list_appearances(source, request)]
    check_request(
        request,
        [appearance.player for appearance in appearances],
        [appearance.condition for appearance in appearances],
    )
    appearances = disambiguate_players(
        [
            appearance
            for appearance in appearances
            if not request.players or appearance.player in request.players
        ]
    )
    if all(appearance.kind == BOT for appearance in appearances):
        tell(warn_of_guessed_bots([appearance.condition for appearance in appearances]))
    with stage(f"Reading {counted(len(appearances), 'video')}"):
        videos = {appearance.match: probe(Path(appearance.match)) for appearance in appearances}
    form = _choose_encoding(list(videos.values()), request)
    appearances = [
        replace(appearance, starts=_starts(videos[appearance.match], form)) for appearance in appearances
    ]
    chosen = choose_cuts(appearances, form.frames, request)
    tell([*warn_of_counts(chosen, request), *_warn_of_differences(chosen, videos, request)])
    cuts = [cut for own in chosen.values() for cut in own]
    made: list[tuple[Clip, Origin]] = []
    with stage(f"Encoding {counted(len(cuts), 'clip')}") as report:
        for cut in cuts:
            clip, first, last = cut.clip(VIDEO), cut.start / form.rate, (cut.start + form.frames) / form.rate
            encode(videos[clip.match], first, form, folder / clip.name)
            made.append((clip, {"first_second": round(first, 2), "last_second": round(last, 2)}))
            report(len(made) / len(cuts))
    pad_alike([folder / clip.name for clip, _ in made])
    return made


def _list_appearances(source: ClipSource, request: ClipRequest) -> Iterator[Appearance]:
    top = source.path if source.path.is_dir() else source.path.parent
    condition = source.condition or top.resolve().name
    kind: Kind = "simulated" if condition == SIMULATED else "human" if request.is_people(condition) else "bot"
    for path in source.videos():
        *folders, _ = path.relative_to(top).parts
        yield Appearance(condition, folders[0] if folders else condition, kind, str(path), ())


def _choose_encoding(videos: Sequence[Video], request: ClipRequest) -> Encoding:
    """The format of the poorest original, to which the others can be reduced."""
    shortest = min(videos, key=lambda video: video.seconds)
    if shortest.seconds < FEWEST_SECONDS:
        raise InputError(
            f"{shortest.path} lasts {shortest.seconds:.2g} seconds, too short to judge. Leave it out."
        )
    rate = min(MOST_FRAMES_A_SECOND, *(video.rate for video in videos))
    frames = min(round(request.seconds * rate), _frames(shortest, rate))
    if frames < round(request.seconds * rate):
        message = (
            f"Every clip lasts {frames / rate:.3g} seconds, not {request.seconds:g}, since {shortest.path} "
            "is no longer. Leave it out to have longer clips."
        )
        tell([Note("shorter-clips", message)])
    least = min(videos, key=lambda video: video.width * video.height)
    scale = min(1.0, (MOST_PIXELS / (least.width * least.height)) ** 0.5)
    # H.264 needs sides of even length.
    width, height = (max(2 * round(side * scale / 2), 2) for side in (least.width, least.height))
    return Encoding(width, height, rate, frames, request.sound)


def _frames(video: Video, rate: int) -> int:
    return round(video.seconds * rate)


def _starts(video: Video, form: Encoding) -> range:
    """What is left over is taken from both ends, where menus and titles are."""
    frames = _frames(video, form.rate)
    return range(frames % form.frames // 2, frames - form.frames + 1, form.frames)


def _warn_of_differences(
    chosen: Mapping[str, Sequence[Cut]], videos: Mapping[str, Video], request: ClipRequest
) -> Iterator[Note]:
    for what, look in LOOKS.items():
        seen = defaultdict[str, set[str]](set)
        for name, cuts in chosen.items():
            seen[name].update(look(videos[cut.appearance.match]) for cut in cuts)
        if len(set(map(frozenset, seen.values()))) > 1 and (request.sound or what != "sound"):
            each = "; ".join(f"{name} has {listing(sorted(looks), 3)}" for name, looks in seen.items())
            yield Note(
                "unlike-videos", f"The videos differ in {what}, which may show: {each}. Record all alike."
            )

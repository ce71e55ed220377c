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


def cut_videos(sources: Sequence[ClipSource], wanted: ClipRequest, folder: Path) -> list[tuple[Clip, Origin]]:
    if wanted.detector is not None:
        raise InputError("A detector reads logs, and cannot score videos. Leave out --detector.")
    takes = [take for source in sources for take in _list_appearances(source, wanted)]
    check_request(wanted, [take.player for take in takes], [take.condition for take in takes])
    takes = disambiguate_players(
        [take for take in takes if not wanted.players or take.player in wanted.players]
    )
    if all(take.kind == BOT for take in takes):
        tell(warn_of_guessed_bots([take.condition for take in takes]))
    with stage(f"Reading {counted(len(takes), 'video')}"):
        videos = {take.match: probe(Path(take.match)) for take in takes}
    form = _choose_encoding(list(videos.values()), wanted)
    takes = [replace(take, starts=_starts(videos[take.match], form)) for take in takes]
    chosen = choose_cuts(takes, form.frames, wanted)
    tell([*warn_of_counts(chosen, wanted), *_warn_of_differences(chosen, videos, wanted)])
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


def _list_appearances(source: ClipSource, wanted: ClipRequest) -> Iterator[Appearance]:
    top = source.path if source.path.is_dir() else source.path.parent
    condition = source.condition or top.resolve().name
    kind: Kind = "simulated" if condition == SIMULATED else "human" if wanted.is_people(condition) else "bot"
    for path in source.videos():
        *folders, _ = path.relative_to(top).parts
        yield Appearance(condition, folders[0] if folders else condition, kind, str(path), ())


def _choose_encoding(videos: Sequence[Video], wanted: ClipRequest) -> Encoding:
    """That of the poorest original, since the others can be brought down to it and it cannot be raised."""
    shortest = min(videos, key=lambda video: video.seconds)
    if shortest.seconds < FEWEST_SECONDS:
        raise InputError(
            f"{shortest.path} lasts {shortest.seconds:.2g} seconds, too short to judge. Leave it out."
        )
    rate = min(MOST_FRAMES_A_SECOND, *(video.rate for video in videos))
    frames = min(round(wanted.seconds * rate), _frames(shortest, rate))
    if frames < round(wanted.seconds * rate):
        message = (
            f"Every clip lasts {frames / rate:.3g} seconds, not {wanted.seconds:g}, since {shortest.path} is "
            "no longer. Leave it out to have longer clips."
        )
        tell([Note("shorter-clips", message)])
    least = min(videos, key=lambda video: video.width * video.height)
    scale = min(1.0, (MOST_PIXELS / (least.width * least.height)) ** 0.5)
    # H.264 needs sides of even length.
    width, height = (max(2 * round(side * scale / 2), 2) for side in (least.width, least.height))
    return Encoding(width, height, rate, frames, wanted.sound)


def _frames(video: Video, rate: int) -> int:
    return round(video.seconds * rate)


def _starts(video: Video, form: Encoding) -> range:
    """What is left over is taken from both ends, where menus and titles are."""
    frames = _frames(video, form.rate)
    return range(frames % form.frames // 2, frames - form.frames + 1, form.frames)


def _warn_of_differences(
    chosen: Mapping[str, Sequence[Cut]], videos: Mapping[str, Video], wanted: ClipRequest
) -> Iterator[Note]:
    for what, look in LOOKS.items():
        seen = defaultdict[str, set[str]](set)
        for name, cuts in chosen.items():
            seen[name].update(look(videos[cut.take.match]) for cut in cuts)
        if len(set(map(frozenset, seen.values()))) > 1 and (wanted.sound or what != "sound"):
            each = "; ".join(f"{name} has {listing(sorted(looks), 3)}" for name, looks in seen.items())
            yield Note(
                "unlike-videos", f"The videos differ in {what}, which may show: {each}. Record all alike."
            )

"""Clips from recordings of one of our games."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from playalike._util.places import format_place
from playalike._util.progress import stage
from playalike.core.errors import counted, tell
from playalike.core.game import Game
from playalike.studies.clips.catalogue import Origin
from playalike.studies.clips.clip import FILM, Clip, ClipRequest
from playalike.studies.clips.conditions import SourcePlays, find_appearances
from playalike.studies.clips.films import pack_alike, render_film
from playalike.studies.clips.scores import score_clips
from playalike.studies.clips.selection import choose_cuts, warn_of_counts, warn_of_imbalance


def cut_recordings(
    game: Game, recordings: Sequence[SourcePlays], request: ClipRequest, folder: Path
) -> list[tuple[Clip, Origin]]:
    with stage("Choosing the clips"):
        appearances, timing = find_appearances(game, recordings, request)
        chosen = choose_cuts(appearances, timing.steps, request)
    tell([*warn_of_counts(chosen, request), *warn_of_imbalance(chosen, timing.steps, timing.tick_seconds)])
    cuts = [cut for own in chosen.values() for cut in own]
    chances = score_clips(game, recordings, appearances, cuts, timing.steps, request)
    places = {r.match(episode): (r, episode) for r in recordings for episode in r.plays.episodes}
    made: list[tuple[Clip, Origin]] = []
    with stage(f"Drawing {counted(len(cuts), 'clip')}") as report:
        for cut, chance in zip(cuts, chances, strict=True):
            recording, episode = places[cut.appearance.match]
            match, clip = recording.plays.filter(pl.col("episode") == episode), cut.clip(FILM, chance)
            (folder / clip.name).write_bytes(render_film(game, match, cut.appearance.seat, cut.start, timing))
            first = match.table["step"][0] + cut.start
            where = {"seat": cut.appearance.seat, "first_step": first, "last_step": first + timing.steps - 1}
            made.append((clip, {"source": format_place(recording.source.path), "episode": episode, **where}))
            report(len(made) / len(cuts))
        pack_alike([folder / clip.name for clip, _ in made])
    return made

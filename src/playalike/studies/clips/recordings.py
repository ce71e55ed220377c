"""Clips from recordings of one of our games."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from playalike._util.places import shown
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
    game: Game, recordings: Sequence[SourcePlays], wanted: ClipRequest, folder: Path
) -> list[tuple[Clip, Origin]]:
    with stage("Choosing the clips"):
        takes, pace = find_appearances(game, recordings, wanted)
        chosen = choose_cuts(takes, pace.steps, wanted)
    tell([*warn_of_counts(chosen, wanted), *warn_of_imbalance(chosen, pace.steps, pace.tick_seconds)])
    cuts = [cut for own in chosen.values() for cut in own]
    chances = score_clips(game, recordings, takes, cuts, pace.steps, wanted)
    places = {r.match(episode): (r, episode) for r in recordings for episode in r.plays.episodes}
    made: list[tuple[Clip, Origin]] = []
    with stage(f"Drawing {counted(len(cuts), 'clip')}") as report:
        for cut, chance in zip(cuts, chances, strict=True):
            recording, episode = places[cut.take.match]
            match, clip = recording.plays.filter(pl.col("episode") == episode), cut.clip(FILM, chance)
            (folder / clip.name).write_bytes(render_film(game, match, cut.take.seat, cut.start, pace))
            first = match.table["step"][0] + cut.start
            where = {"seat": cut.take.seat, "first_step": first, "last_step": first + pace.steps - 1}
            made.append((clip, {"source": shown(recording.source.path), "episode": episode, **where}))
            report(len(made) / len(cuts))
        pack_alike([folder / clip.name for clip, _ in made])
    return made

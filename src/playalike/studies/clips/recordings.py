"""Clips from recordings of one of our games."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from playalike._util.places import shown
from playalike._util.progress import stage
from playalike.core.errors import counted, tell
from playalike.core.game import Game
from playalike.studies.clips.balance import on_balance, on_numbers
from playalike.studies.clips.casting import SourcePlays, takes_in
from playalike.studies.clips.catalogue import Origin
from playalike.studies.clips.choosing import choose
from playalike.studies.clips.clip import FILM, Clip
from playalike.studies.clips.films import film, pack_alike
from playalike.studies.clips.scores import probabilities
from playalike.studies.clips.wanted import ClipRequest


def cut_recordings(
    game: Game, recordings: Sequence[SourcePlays], wanted: ClipRequest, folder: Path
) -> list[tuple[Clip, Origin]]:
    with stage("Choosing the clips"):
        takes, pace = takes_in(game, recordings, wanted)
        chosen = choose(takes, pace.steps, wanted)
    tell([*on_numbers(chosen, wanted), *on_balance(chosen, pace.steps, pace.tick_seconds)])
    cuts = [cut for own in chosen.values() for cut in own]
    chances = probabilities(game, recordings, takes, cuts, pace.steps, wanted)
    places = {r.match(episode): (r, episode) for r in recordings for episode in r.plays.episodes}
    made: list[tuple[Clip, Origin]] = []
    with stage(f"Drawing {counted(len(cuts), 'clip')}") as report:
        for cut, chance in zip(cuts, chances, strict=True):
            recording, episode = places[cut.take.match]
            match, clip = recording.plays.filter(pl.col("episode") == episode), cut.clip(FILM, chance)
            (folder / clip.name).write_bytes(film(game, match, cut.take.seat, cut.start, pace))
            first = match.table["step"][0] + cut.start
            where = {"seat": cut.take.seat, "first_step": first, "last_step": first + pace.steps - 1}
            made.append((clip, {"source": shown(recording.source.path), "episode": episode, **where}))
            report(len(made) / len(cuts))
        pack_alike([folder / clip.name for clip, _ in made])
    return made

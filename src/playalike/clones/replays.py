"""Short films of players beside their clones."""

from typing import NamedTuple

import polars as pl

from playalike.clones.quality import ReplayedStretch
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.sim.film import film
from playalike.sim.replay import replays_truly

MOST_REPLAYS = 3
FRAMES = 150
SECONDS = 20
"""What a film of a fast game covers, by skipping steps."""
OPENING_SHARE = 0.1
"""The part of a match that is passed over, as all its versions start alike."""


class _Candidate(NamedTuple):
    episode: str
    setup: str
    players: list[str]


def replays(game: Game, person: Plays, plain: Plays, tuned: Plays) -> list[ReplayedStretch]:
    """A few matches that all three logs hold, chosen without regard to how they went.

    A film comes from a replay, so there is none of a match that the game does not give again.
    """
    shared = set(plain.episodes) & set(tuned.episodes)
    found = []
    for episode, setup, players in _varied([one for one in _candidates(person) if one.episode in shared]):
        own = pl.col("episode") == episode
        if not all(replays_truly(game, plays.filter(own)) for plays in (person, plain, tuned)):
            continue
        steps = _stretch(game, min(_length(plays, episode) for plays in (person, plain, tuned)))
        found.append(
            ReplayedStretch(
                episode=episode,
                setup=setup,
                players=players,
                first_step=steps.start,
                films={
                    "person": film(game, person, episode, steps),
                    "plain": film(game, plain, episode, steps),
                    "tuned": film(game, tuned, episode, steps),
                },
            )
        )
    return found


def _candidates(plays: Plays) -> list[_Candidate]:
    columns = [column for column in plays.spec.columns("setup") if column != "setup.seed"]
    setup = pl.concat_str(columns, separator=", ") if columns else pl.lit("")
    seats = plays.table.select("episode", "seat", "player", setup=setup).unique(
        ("episode", "seat"), keep="first"
    )
    matches = (
        seats.sort("episode", "seat")
        .group_by("episode", maintain_order=True)
        .agg(pl.col("setup").first(), "player")
    )
    return [_Candidate(*row) for row in matches.iter_rows()]


def _varied(candidates: list[_Candidate]) -> list[_Candidate]:
    """Each is the first match with the least shown set-up and, among those, the fewest players shown."""
    chosen: list[_Candidate] = []

    def repeats(match: _Candidate) -> tuple[int, int]:
        return (
            sum(match.setup == other.setup for other in chosen),
            sum(player in other.players for other in chosen for player in match.players),
        )

    for _ in range(min(MOST_REPLAYS, len(candidates))):
        chosen.append(min((match for match in candidates if match not in chosen), key=repeats))
    return chosen


def _length(plays: Plays, episode: str) -> int:
    steps = plays.table["step"].filter(plays.table["episode"] == episode)
    return int(steps[-1] - steps[0] + 1)


def _stretch(game: Game, shortest: int) -> range:
    stride = max(1, round(SECONDS / FRAMES / game.tick_seconds)) if game.tick_seconds else 1
    span = FRAMES * stride
    first = min(int(OPENING_SHARE * shortest), span, max(0, shortest - span))
    return range(first, first + span, stride)

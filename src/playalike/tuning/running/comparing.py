"""A running game's matches beside the recorded ones."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from playalike.clones.in_play import compare_seats, measure_seats
from playalike.clones.quality import InPlay
from playalike.core.errors import Note
from playalike.core.plays import Plays
from playalike.tuning.running.match import RunningMatch
from playalike.tuning.running.session import Session
from playalike.tuning.running.transcript import make_log, transcribe

MUCH_SHORTER = 0.75


def make_people(session: Session) -> Plays:
    """The log in the form of the clones' play."""
    log = session.scenarios.dataset.plays
    return _count_steps(make_log(transcribe(log, session.spec), session.spec, log.table["kind"].mode()[0]))


def compare_matches(
    session: Session, people: Plays, matches: Sequence[RunningMatch]
) -> tuple[InPlay, Plays] | None:
    """The figures and the clones' play. None if no clone played in a recorded seat's place."""
    scenarios, spec, log = session.scenarios, session.spec, session.scenarios.dataset.plays
    pairs = []
    for number, match in enumerate(matches):
        for each in match.apprentices:
            if each.role and each.role.match < scenarios.recorded and each.transcript.steps:
                episode = scenarios.matches[each.role.match].episode
                recorded = log.episodes[episode], scenarios.places[episode, each.role.seat][0]
                pairs.append((f"played {number}", each.transcript.seat.number, *recorded))
    if not pairs:
        return None
    played = {
        f"played {n}": [each.transcript for each in match.apprentices] for n, match in enumerate(matches)
    }
    again = _count_steps(make_log(played, spec))
    seats = (
        pl.DataFrame(pairs, ["episode", "seat", "recorded", "place"], orient="row")
        .join(measure_seats(people, spec), left_on=["recorded", "place"], right_on=["episode", "seat"])
        .join(measure_seats(again, spec), on=["episode", "seat"], suffix="_clone")
    )
    figures = compare_seats(seats, log.game or "the running game", tick_seconds=session.tick_seconds)
    return figures | {"is_running": True}, again


def note_lengths(session: Session, matches: Sequence[RunningMatch]) -> list[Note]:
    """Longer matches are cut. Shorter ones may be the clones' own doing, or may make their task hopeless."""
    lengths = [each.decisions for each in matches]
    logged = session.scenarios.count[: session.scenarios.recorded].max(axis=1).mean()
    if not lengths or (usual := sum(lengths) / len(lengths)) > MUCH_SHORTER * logged:
        return []
    message = (
        f"The game's matches lasted {usual:,.0f} decisions, and the log's {logged:,.0f}. Clones aim at "
        "the score of a whole logged match, so let the game's run as long."
    )
    return [Note("short-matches", message)]


def _count_steps(plays: Plays) -> Plays:
    """A log's steps may be frames, and a judge would notice."""
    return replace(plays, table=plays.table.with_columns(pl.col("step").rank("dense").over("episode") - 1))

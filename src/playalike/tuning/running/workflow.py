"""Tuning in the user's own running game, and comparing its matches with the recorded ones."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path

import polars as pl

from playalike._util.progress import stage
from playalike.clones.collection import Clones
from playalike.clones.dataset import Dataset
from playalike.clones.in_play import compare_seats, measure_seats
from playalike.clones.methods.style.model import StyleModel
from playalike.clones.quality import InPlay
from playalike.core.arrays import Bools
from playalike.core.errors import Note
from playalike.core.plays import Plays
from playalike.judge.findings import Verdict
from playalike.judge.rematch import add_warnings, try_judging, warning_once
from playalike.tuning.running.sensitivity import rescale, undo_gains
from playalike.tuning.running.session import RunningMatch, Session
from playalike.tuning.running.transcript import make_log, transcribe
from playalike.tuning.running.tuner import RunningTuner
from playalike.tuning.runs import run_tuner
from playalike.tuning.scenarios import Scenarios
from playalike.tuning.settings import TuningSettings

MUCH_SHORTER = 0.75


def _transcribe_people(session: Session) -> Plays:
    """The log in the form of the clones' play."""
    log = session.scenarios.dataset.plays
    return _renumber_steps(make_log(transcribe(log, session.spec), session.spec, log.table["kind"].mode()[0]))


def _compare_matches(
    session: Session, people: Plays, matches: Sequence[RunningMatch]
) -> tuple[InPlay, Plays] | None:
    """The figures and the clones' play. None if no clone played in a recorded seat's place."""
    scenarios, spec, log = session.scenarios, session.spec, session.scenarios.dataset.plays
    pairs = []
    for number, match in enumerate(matches):
        for each in match.seats:
            if each.role and each.role.match < scenarios.recorded and each.transcript.steps:
                episode = scenarios.matches[each.role.match].episode
                recorded = log.episodes[episode], scenarios.places[episode, each.role.seat][0]
                pairs.append((f"played {number}", each.transcript.seat.number, *recorded))
    if not pairs:
        return None
    played = {f"played {n}": [each.transcript for each in match.seats] for n, match in enumerate(matches)}
    again = _renumber_steps(make_log(played, spec))
    seats = (
        pl.DataFrame(pairs, ["episode", "seat", "recorded", "place"], orient="row")
        .join(measure_seats(people, spec), left_on=["recorded", "place"], right_on=["episode", "seat"])
        .join(measure_seats(again, spec), on=["episode", "seat"], suffix="_clone")
    )
    figures = compare_seats(seats, log.game or "the running game", tick_seconds=session.tick_seconds)
    return figures | {"is_running": True}, again


def _note_short_matches(session: Session, matches: Sequence[RunningMatch]) -> list[Note]:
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


def _renumber_steps(plays: Plays) -> Plays:
    """A log's steps may be frames, and a judge would notice."""
    return replace(plays, table=plays.table.with_columns(pl.col("step").rank("dense").over("episode") - 1))


def tune_in_running_game(
    connect: Callable[[Session], AbstractContextManager[None]],
    matches: tuple[Plays, Bools, list[Note]],
    clones: Clones,
    settings: TuningSettings,
    may_refit: bool,
    checkpoints: Path | None,
    resume: bool,
    seed: int,
) -> Clones:
    """Tune clones in a running game, and set its last matches beside its first."""
    plays, chosen, notes = matches
    add_warnings(clones, *notes)
    with stage("Getting ready to play"):
        assert isinstance(clones.model, StyleModel)
        earlier = clones.quality.get("tuning")
        clones = _rescale(
            clones, undo_gains(clones.model, plays, earlier.get("gains", {}) if earlier else {})
        )
        plain = clones.model
        assert isinstance(plain, StyleModel)
        scenarios = Scenarios.of(Dataset(plays, chosen, plain.code, seed), plain)
        tuner = RunningTuner(
            scenarios, plain, settings, None if settings.scratch else clones.tuned, may_refit
        )

    @contextmanager
    def connected() -> Iterator[None]:
        tuner.get_ready()
        with connect(tuner.session):
            yield

    tuned, tuning = run_tuner(tuner, clones.plain, checkpoints, resume, connected)
    figures: list[tuple[InPlay | None, Verdict | None]] = []
    people = _transcribe_people(tuner.session)
    with warning_once():
        for phase in ("before", "after"):
            compared = _compare_matches(tuner.session, people, tuner.matches[phase])
            figures.append(
                (compared[0], try_judging(tuned, people, compared[1], seed)) if compared else (None, None)
            )
    (tuning["plain_in_play"], tuning["plain_likeness"]), (after, likeness) = figures
    tuning["practised_steps"] = tuner.practised_steps
    tuned.quality.update({"in_play": after, "likeness": likeness, "tuning": tuning})
    add_warnings(tuned, *_note_short_matches(tuner.session, tuner.matches["after"]))
    tuning["gains"] = {plain.spec.controls[at].name: gain for at, gain in tuner.session.gains.items()}
    for name, gain in tuning["gains"].items():
        message = (
            f'"{name}" turns the player {1 / gain:.2g} times as far as in the log, '
            f"so the clones now move it {gain:.2g} times as far."
        )
        add_warnings(tuned, Note("sensitivity", message))
    return _rescale(tuned, tuner.session.gains)


def _rescale(clones: Clones, gains: dict[int, float]) -> Clones:
    assert isinstance(clones.model, StyleModel)
    return replace(
        clones, model=rescale(clones.model, gains), tuned=clones.tuned and rescale(clones.tuned, gains)
    )

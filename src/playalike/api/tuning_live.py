"""Tuning in the user's own running game."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from playalike._util.progress import stage
from playalike.api.copies import check_copies
from playalike.api.rematching import try_judging, warn
from playalike.api.tuning_runs import run_tuner
from playalike.clones.collection import Clones
from playalike.clones.dataset import Dataset
from playalike.clones.methods.style.model import StyleModel
from playalike.clones.quality import InPlay
from playalike.core.arrays import Bools
from playalike.core.errors import InputError, Note
from playalike.core.plays import Plays
from playalike.judge.findings import Verdict
from playalike.tuning.running.comparing import compare_matches, make_people, note_lengths
from playalike.tuning.running.sensitivity import rescale, undo_gains
from playalike.tuning.running.tuner import RunningTuner
from playalike.tuning.scenarios import Scenarios
from playalike.tuning.settings import TuningSettings

if TYPE_CHECKING:
    from playalike.live.training.connecting import GameLink


def link_game(
    game: object, port: int | None, protocol: str, launch: str | Sequence[str] | None, copies: int | None
) -> "GameLink | None":
    """None if the clones are to practise in `game`."""
    is_running = port is not None or launch is not None
    if is_running and game is not None:
        raise InputError("The clones practise either in --game or in a running game. Leave out one of them.")
    if not is_running and (game is None or protocol != "playalike"):
        raise InputError(
            "tune needs a game to practise in. Name it with --game, or give the --port that it connects to "
            "or the command to --launch it."
        )
    if not is_running:
        return None
    from playalike.live.training.connecting import GameLink

    check_copies(copies)
    return GameLink.of(port, protocol, launch, copies)


def tune_in_running_game(
    link: "GameLink",
    matches: tuple[Plays, Bools, list[Note]],
    clones: Clones,
    settings: TuningSettings,
    may_mend: bool,
    checkpoints: Path | None,
    resume: bool,
    seed: int,
) -> Clones:
    """Tune clones in a running game, and set its last matches beside its first."""
    plays, chosen, notes = matches
    warn(clones, *notes)
    with stage("Getting ready to play"):
        assert isinstance(clones.model, StyleModel)
        earlier = clones.quality.get("tuning")
        clones = _rescale(
            clones, undo_gains(clones.model, plays, earlier.get("gains", {}) if earlier else {})
        )
        plain = clones.model
        assert isinstance(plain, StyleModel)
        scenarios = Scenarios.of(Dataset(plays, chosen, plain.code, seed), plain)
        tuner = RunningTuner(scenarios, plain, settings, None if settings.scratch else clones.tuned, may_mend)

    @contextmanager
    def connected() -> Iterator[None]:
        tuner.get_ready()
        with link.connected(tuner.session):
            yield

    tuned, tuning = run_tuner(tuner, clones.plain, checkpoints, resume, connected)
    figures: list[tuple[InPlay | None, Verdict | None]] = []
    people = make_people(tuner.session)
    for phase in ("before", "after"):
        compared = compare_matches(tuner.session, people, tuner.matches[phase])
        figures.append(
            (compared[0], try_judging(tuned, people, compared[1], seed)) if compared else (None, None)
        )
    (tuning["plain_in_play"], tuning["plain_likeness"]), (after, likeness) = figures
    tuning["practised_steps"] = tuner.practised_steps
    tuned.quality.update({"in_play": after, "likeness": likeness, "tuning": tuning})
    warn(tuned, *note_lengths(tuner.session, tuner.matches["after"]))
    tuning["gains"] = {plain.spec.controls[at].name: gain for at, gain in tuner.session.gains.items()}
    for name, gain in tuning["gains"].items():
        message = (
            f'"{name}" turns the player {1 / gain:.2g} times as far as in the log, '
            f"so the clones now move it {gain:.2g} times as far."
        )
        warn(tuned, Note("sensitivity", message))
    return _rescale(tuned, tuner.session.gains)


def _rescale(clones: Clones, gains: dict[int, float]) -> Clones:
    assert isinstance(clones.model, StyleModel)
    return replace(
        clones, model=rescale(clones.model, gains), tuned=clones.tuned and rescale(clones.tuned, gains)
    )

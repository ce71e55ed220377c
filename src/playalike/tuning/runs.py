"""One run of tuning, wherever it plays: its progress, its checkpoints and its record."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, replace
from pathlib import Path

from playalike._util.progress import stage
from playalike.clones.checkpoints import discard
from playalike.clones.collection import Clones
from playalike.clones.quality import Tuning
from playalike.core.errors import Note, tell
from playalike.judge.rematch import add_warnings
from playalike.tuning.checkpoints import TuningCheckpoints, has_a_run
from playalike.tuning.learner import GameLostError, Learner

POINTS_IN_A_CURVE = 120


def warn_of_earlier_run(checkpoints: Path | None, resume: bool) -> None:
    if checkpoints and not resume and has_a_run(checkpoints):
        message = f"The run in {checkpoints} will be replaced. To go on from it, stop now and add --resume."
        tell([Note("replacing-run", message)])


def run_tuner(
    tuner: Learner,
    clones: Clones,
    checkpoints: Path | None,
    resume: bool,
    playing: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> tuple[Clones, Tuning]:
    """The tuned clones and the record of their run. The caller adds how they play."""
    saved = TuningCheckpoints(checkpoints, clones, tuner) if checkpoints else None
    if saved and resume:
        saved.restore()
    elif saved and checkpoints:
        saved.save()
        discard(checkpoints)
    with playing():
        notes = _learn(tuner, saved)
    add_warnings(clones, *notes, *_list_warnings(tuner))
    model, dial = tuner.settle()
    record = tuner.record
    return replace(clones, tuned=model), Tuning(
        settings=asdict(tuner.settings),
        steps=record.steps,
        seconds=round(record.seconds, 1),
        stopped=tuner.stopped,
        kept_steps=record.best_steps if record.diverged else record.steps,
        target=tuner.skill.target if tuner.skill.matched else None,
        curve=record.curve[:: -(len(record.curve) // POINTS_IN_A_CURVE + 1)][::-1],
        dial=dial,
        plain_in_play=None,
        plain_likeness=None,
        unseen=None,
        replays=[],
    )


def _learn(tuner: Learner, checkpoints: TuningCheckpoints | None) -> list[Note]:
    with stage("Tuning by playing") as report:
        try:
            for _ in tuner.learn():
                report(tuner.spent)
                if checkpoints:
                    checkpoints.after_round()
        except (KeyboardInterrupt, SystemExit):
            if checkpoints:
                if tuner.saves_on_interrupt:
                    checkpoints.save()
                tell([Note("interrupted", "Tuning was stopped. The same command with --resume goes on.")])
            raise
        except GameLostError as error:
            if checkpoints is None:
                raise
            checkpoints.save()
            advice = (
                f"The {tuner.record.steps:,} steps so far are saved. The same command with --resume goes on."
            )
            raise GameLostError(f"{error} {advice}" if tuner.record.steps else str(error)) from None
    if checkpoints is None:
        return []
    checkpoints.save()
    return checkpoints.notes()


def _list_warnings(tuner: Learner) -> list[Note]:
    record, notes = tuner.record, []
    if record.diverged:
        message = (
            f"Tuning diverged after {record.steps:,} steps, so the clones are those of step "
            f"{record.best_steps:,}. Try a lower policy_rate or a stronger tie."
        )
        notes.append(Note("diverged", message))
    if tuner.skill.score is None:
        notes.append(
            Note("short-tuning", "Tuning was over before any match was. Allow more steps or minutes.")
        )
    return notes

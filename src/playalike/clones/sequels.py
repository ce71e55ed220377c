"""What follows a first model: more training that rests on it, which workers can share, and measuring."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from playalike.clones.frames import Framing
from playalike.clones.lesson import Lesson
from playalike.clones.model import Model
from playalike.clones.quality import Limit, Standing
from playalike.clones.scoring import log_losses
from playalike.clones.split import some_stretches
from playalike.clones.standing import Trial, standings
from playalike.clones.style.lapses import Blanks
from playalike.core.arrays import Bools, Floats
from playalike.core.errors import counted
from playalike.core.parallel import spread
from playalike.core.progress import stage

CURVE_SHARES = (1 / 16, 1 / 4)
CURVE_STRETCH = 25
FEWEST_FOR_A_TRIAL = 100


@dataclass(frozen=True)
class Sequels:
    memoryless: Model | None
    overall: Standing | None
    each: dict[str, Standing]
    finished: Model


def sequels(model: Model, lesson: Lesson, held: Bools, last: Lesson | None) -> Sequels:
    """The model is of `lesson`. It is measured on the `held` rows, and finished on any `last` lesson."""
    test, shares = replace(lesson, chosen=held), CURVE_SHARES if held.any() else ()
    tasks: list[Callable[[], Any]] = [partial(_memoryless, model, lesson)]
    tasks += [partial(_trial, model, lesson, test, share) for share in shares]
    tasks += [] if last is None else [partial(_finished, model, last)]
    results = spread(lambda number: tasks[number](), range(len(tasks)))
    memoryless, trials = next(results), [trial for _ in shares if (trial := next(results))]
    # Workers go on finishing meanwhile.
    overall, each = _measured(model, memoryless, lesson, test, trials) if held.any() else (None, {})
    return Sequels(memoryless, overall, each, next(results, model))


def _memoryless(model: Model, lesson: Lesson) -> Model | None:
    if not model.can_shed_memory:
        return None
    with stage("Learning again without memory, for engines that have none") as report:
        return model.memoryless(replace(lesson, report=report))


def _trial(model: Model, lesson: Lesson, test: Lesson, share: float) -> Trial | None:
    less = some_stretches(lesson.plays, lesson.chosen, share, CURVE_STRETCH, lesson.seed)
    if less.sum() < FEWEST_FOR_A_TRIAL:
        return None
    with stage(f"Trying with {share:.0%} of the data") as report:
        return Trial(share, less, log_losses(model.from_less(replace(lesson, report=report), less), test))


def _finished(model: Model, lesson: Lesson) -> Model:
    with stage("Finishing on the held-out play too") as report:
        return model.finished(replace(lesson, report=report))


def _measured(
    model: Model, memoryless: Model | None, lesson: Lesson, test: Lesson, trials: list[Trial]
) -> tuple[Standing, dict[str, Standing]]:
    with stage(f"Measuring on {counted(len(test), 'held-out decision')}") as report:
        blanks = Blanks(model.features, Framing(model.code))
        limited: dict[Limit, Floats] = {
            "memory": log_losses(memoryless or model, test, blanks.history),
            "outcomes": log_losses(model, test, blanks.outcomes),
        }
        return standings(model, lesson.chosen, replace(test, report=report), trials, limited)

"""Real steps mend the learnt world, in which the clones can then practise far more than the game allows."""

import numpy as np

from playalike.clones.dataset import Dataset
from playalike.tuning.forecasting import FEWEST_DECISIONS, MOST_SEATS
from playalike.tuning.running.transcript import Transcript, make_log, transcribe
from playalike.tuning.worlds.check import check_world
from playalike.tuning.worlds.dynamics import Dynamics
from playalike.tuning.worlds.learning import count_affordable_rows, learn_world
from playalike.tuning.worlds.learnt import LearntWorld
from playalike.tuning.worlds.transitions import Transitions

ONE_HELD_OUT_IN = 5


def mend_world(log: Dataset, played: list[list[Transcript]]) -> Dynamics | None:
    """Learnt with the log or, if the build has changed since, without it. None if neither is good enough."""
    spec, rng = log.code.spec, np.random.default_rng(log.seed)

    def gather(matches: dict[str, list[Transcript]]) -> Dataset:
        plays = make_log(matches, spec)
        return Dataset(
            plays,
            plays.table["player"].is_in(log.players).to_numpy() & plays.own_decisions,
            log.code,
            log.seed,
        )

    held = {f"real {number}": match for number, match in enumerate(played) if not number % ONE_HELD_OUT_IN}
    real = {f"real {number}": match for number, match in enumerate(played) if number % ONE_HELD_OUT_IN}
    if not real or spec.most_seats > MOST_SEATS or count_affordable_rows(log) < FEWEST_DECISIONS:
        return None
    logged = {f"logged {name}": match for name, match in transcribe(log.plays, spec).items()}
    exam, best, most = Transitions.of(gather(held)), None, 0.0
    for dataset in map(gather, (real | logged, real)):
        if len(dataset) >= FEWEST_DECISIONS:
            dynamics = learn_world(dataset, log.seed).dynamics
            check = check_world(LearntWorld(dynamics, exam), rng)
            # If the clones never scored, nothing shows that the world knows how to.
            if check.can_practise and check.score and (skill := (check.state or 0) + check.score) > most:
                best, most = dynamics, skill
    return best

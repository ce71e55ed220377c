"""The learner beside a running game: measure, learn, practise in a refitted world, and measure again."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Literal

import numpy as np

from playalike._util.parallel import one_blas_thread
from playalike.clones.dataset import Dataset
from playalike.clones.methods.style.model import StyleModel
from playalike.clones.methods.style.tuned import TunedModel
from playalike.clones.quality import DialPoint
from playalike.core.errors import listing
from playalike.tuning.buffer import RolloutBuffer
from playalike.tuning.forecasting import FEWEST_DECISIONS, MOST_SEATS, make_scenarios
from playalike.tuning.from_log import count_usual_steps, cut_into_parts
from playalike.tuning.learner import GameLostError, Learner
from playalike.tuning.running.sensitivity import measure_gains
from playalike.tuning.running.session import AFTER, BEFORE, RunningMatch, Session
from playalike.tuning.running.skill import PooledSkill
from playalike.tuning.running.transcript import Transcript, make_log, transcribe
from playalike.tuning.scenarios import Scenarios
from playalike.tuning.settings import TuningSettings
from playalike.tuning.skill import Results
from playalike.tuning.tuner import Tuner
from playalike.tuning.worlds.check import check_world
from playalike.tuning.worlds.dynamics import Dynamics
from playalike.tuning.worlds.learnt import LearntWorld, count_affordable_rows, learn_world
from playalike.tuning.worlds.transitions import Transitions

ONE_HELD_OUT_IN = 5
REFIT_AT, NEAR_ENOUGH, PRACTICE_MINUTES = 0.3, 0.05, 1.5
"""The share of the run at which the world is refitted, unless the scores are within that share already."""
MOST_IDLE_MATCHES, MOST_KEPT = 10, 200_000
"""Matches with no clone in them before the run is given up, and the decisions kept of each phase."""


def refit_world(log: Dataset, played: list[list[Transcript]]) -> Dynamics | None:
    """A world learnt from the real steps, in which the clones can practise far more than the game allows.

    The log is used too, unless the build has changed since. None if neither world is good enough.
    """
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
    validation, best, most = Transitions.of(gather(held)), None, 0.0
    for dataset in map(gather, (real | logged, real)):
        if len(dataset) >= FEWEST_DECISIONS:
            dynamics = learn_world(dataset, log.seed).dynamics
            check = check_world(LearntWorld(dynamics, validation), rng)
            # If the clones never scored, nothing shows that the world knows how to.
            if check.can_practise and check.score and (skill := (check.state or 0) + check.score) > most:
                best, most = dynamics, skill
    return best


class RunningTuner(Learner):
    saves_on_interrupt = True
    """Steps in a real game cost too much to play again."""

    def __init__(
        self,
        scenarios: Scenarios,
        plain: StyleModel,
        settings: TuningSettings,
        start: TunedModel | None,
        may_refit: bool,
    ) -> None:
        super().__init__(scenarios, plain, settings, PooledSkill(scenarios, settings), start)
        self.session = Session(scenarios, settings, self._playing_rng)
        self.matches: dict[str, deque[RunningMatch]] = {
            phase: deque() for phase in ("before", "learning", "after")
        }
        self._idle_matches = 0
        self.practised_steps, self._may_refit = 0, may_refit and self.skill.matched

    @property
    def spent(self) -> float:
        return min(self.session.spent, 1.0)

    @property
    def stopped(self) -> Literal["steps", "time", "divergence"]:
        session = self.session
        is_timed = session.spent > session.steps / session.most_steps
        return "divergence" if self.record.diverged else "time" if is_timed else "steps"

    def get_ready(self) -> None:
        """Once any checkpoint is restored, and before the game connects."""
        self._playing, self._has_begun = self.model(), False
        self.session.gains = dict(self.record.gains)
        self.session.start(
            self._playing, self.skill.drives, self.skill.jitter, self.record.steps, self.record.seconds
        )
        self.skill.restart(self.skill.drives, self.spent)

    def learn(self) -> Iterator[None]:
        session = self.session
        with one_blas_thread():
            while (news := session.take()) is not None:
                played, finished = news
                self.record.steps, self.record.seconds = session.steps, session.seconds
                for match in finished:
                    self._note(match)
                if played is not None and not self.record.diverged:
                    self._learn_round(played)
                if played is not None or finished:
                    session.publish(self._playing, self.skill.drives)
                yield

    def settle(self) -> tuple[TunedModel, list[DialPoint]]:
        """With no dial, since measuring it would cost too many real steps."""
        return self._with_drives(self._playing), []

    def _note(self, match: RunningMatch) -> None:
        if self.skill.matched and not match.is_rewarded and not any(self.matches.values()):
            raise GameLostError(
                "The log has rewards, and the game sent none in a whole match, so skill cannot be matched. "
                'Send each seat\'s "reward" with its next tick, even if it is 0.'
            )
        has_clone = any(each.role for each in match.seats)
        self._idle_matches = 0 if has_clone else self._idle_matches + 1
        if self._idle_matches == MOST_IDLE_MATCHES and self.skill.score is None:
            raise GameLostError(
                f"No clone has played any of the game's {MOST_IDLE_MATCHES} matches. The last seated "
                f'{listing(match.players, 4)}. Leave "players" out, or name some of '
                f"{listing(self._scenarios.dataset.players, 6)}, and send no action for their seats."
            )
        kept = self.matches[match.phase]
        kept.append(match)
        while len(kept) > 1 and len(kept) * match.decisions * len(match.seats) > MOST_KEPT:
            kept.popleft()
        cast = [(*each.role, sum(each.transcript.rewards)) for each in match.seats if each.role]
        is_outdated = match.gains != self.session.gains or (self.matches["after"] and match.phase != "after")
        if not cast or not match.steps or is_outdated:
            return
        self.skill.note(Results(*map(np.array, zip(*cast, strict=True))))
        if match.phase == "after":
            self.skill.settle()
        elif self._has_begun:
            self.skill.adjust(self.spent)

    def _learn_round(self, played: RolloutBuffer) -> None:
        if self.matches["after"]:
            return
        if not self._has_begun and self.spent >= BEFORE and any(self.matches.values()):
            self._begin()
        # It slows down over the second half of the learning.
        left = (1 - AFTER - self.spent) / (1 - AFTER - BEFORE)
        rate_scale = self._has_begun * float(np.clip(2 * left, 0, 1))
        self._record_round(played.model, *self._learn_from(played.close(), rate_scale))
        if self._may_refit and self.spent >= REFIT_AT and self._is_off_target():
            self._may_refit = False
            self._practise()
        if rate_scale:
            self._playing = self.model()
        if self.record.diverged:
            self.session.end_learning()

    def _begin(self) -> None:
        if not self.record.gains:
            played = [each.transcript for match in self._list_matches() for each in match.seats]
            logged = [*chain(*transcribe(self._scenarios.dataset.plays, self._plain.spec).values())]
            self.record.gains = list(measure_gains(self._plain, logged, played).items())
        self.session.gains, self._has_begun = dict(self.record.gains), True
        # Scores from before the mouse was set right say nothing of what is lacking now.
        if self.matches["before"] and not self.session.gains:
            self.skill.begin()
        self.skill.restart(self.skill.drives, self.spent)

    def _list_matches(self) -> list[RunningMatch]:
        return [match for kept in self.matches.values() for match in kept]

    def _is_off_target(self) -> bool:
        score, target = self.skill.score, self.skill.target
        return score is not None and abs(score - target) > NEAR_ENOUGH * abs(target) and self.spent < 0.5

    def _practise(self) -> None:
        log = self._scenarios.dataset
        alike = (match for match in self._list_matches() if match.gains == self.session.gains)
        matches = [[each.transcript for each in match.seats] for match in alike]
        if (dynamics := refit_world(log, matches)) is None:
            return
        scenarios = make_scenarios(self._plain, cut_into_parts(log), np.zeros_like(log.chosen))
        settings = replace(
            self.settings, steps=count_usual_steps(len(log)), minutes=PRACTICE_MINUTES, keep_at=()
        )
        world = LearntWorld(dynamics, Transitions.of(scenarios.dataset))
        tuner = Tuner(world, scenarios, self._plain, settings, self.model())
        for _ in tuner.learn():
            if self.session.is_over:
                return
        self.practised_steps = tuner.record.steps
        self._start_from(tuner.model())
        self.ppo.critic, self.discriminator = tuner.ppo.critic, tuner.discriminator
        self.skill.restart(self.skill.drives, self.spent)
        self.session.discard_rounds()

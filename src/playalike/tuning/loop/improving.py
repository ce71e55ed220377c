"""Fitting a bot's limits to a recording, and the loop that improves it against retrained detectors."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

import polars as pl

from playalike._util.parallel import parallel_map
from playalike._util.progress import stage
from playalike.bots.limits.body import Body
from playalike.bots.limits.catalogue import HABITS, LIMITS
from playalike.bots.limits.perception import MEMORY
from playalike.clones.cloning import CloneConfig, make_clones, taught
from playalike.clones.collection import Clones
from playalike.clones.dataset import Dataset
from playalike.core.agent import Player
from playalike.core.errors import InputError, unknown
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.judge.crossfit import Crossfit
from playalike.judge.detectors import LEARNERS
from playalike.judge.findings import Improvement, PeopleSplit, Round, RoundMetrics
from playalike.sim.replay import replay
from playalike.stats.intervals import means
from playalike.tuning.loop.arena import Arena, Band, score_people, score_seats, split_people
from playalike.tuning.loop.critic import Critic
from playalike.tuning.loop.fitted import Fitted
from playalike.tuning.loop.search import LimitSearch
from playalike.tuning.settings import TuningSettings

FOOLED = 0.75
"""A detector whose AUC has fallen below this is retrained."""
MOST_CRITICS = 3
Improve = Callable[[Sequence[Critic], Callable[[float], None]], Fitted]
"""One round's work against these detectors. It reports the share that is done."""
HELD_OUT = 0.4


@dataclass(frozen=True)
class LoopResult:
    rounds: list[Round]
    kept: int
    fitted: Fitted


def run_rounds(
    arena: Arena, bot: Player, start: Fitted, improve: Improve, rounds: int, seed: int
) -> LoopResult:
    """The last few fooled detectors stay beside the new one, or the bot would slip back."""
    critics, versions, record = list[Critic](), [start], list[Round]()
    for number in range(rounds + 1):
        if number:
            with stage(f"Round {number} of {rounds}") as report:
                versions.append(improve(critics[-MOST_CRITICS:], report))
        plays = arena.play_again(bot, versions[-1], seed + number)
        before = critics[-1].auc_on(plays) if critics else None
        critic, metrics = _judge_round(arena, plays, seed)
        if retrained := before is None or before < FOOLED:
            critics.append(critic)
        amounts = dict(versions[-1].amounts)
        record.append(
            Round(**metrics, number=number, auc_before=before, retrained=retrained, amounts=amounts)
        )
    kept = min(record, key=lambda one: (arena.band.miss(one["score"]["value"]), one["auc"]["value"]))[
        "number"
    ]
    return LoopResult(record, kept, versions[kept])


def _judge_round(arena: Arena, plays: Plays, seed: int) -> tuple[Critic, RoundMetrics]:
    critic = Critic.of(arena.plays, arena.people, plays, seed)
    seats = score_seats(plays.filter(pl.col("kind") == "bot")).sort("episode", "seat")
    (score,) = means(seats.select("score").to_numpy(), seats["episode"].rank("dense").to_numpy(), seed)
    in_band = not arena.band.miss(score["value"])
    return critic, RoundMetrics(auc=critic.auc, score=score, in_band=in_band, reasons=critic.reasons())


def judge_held_out(arena: Arena, bot: Player, fitted: Fitted, seed: int) -> RoundMetrics:
    """By the stronger detector. The recurrent one reads no summaries, which the search has been matching."""
    critic, metrics = _judge_round(arena, arena.play_again(bot, fitted, seed), seed)
    if metrics["auc"]["value"] < 1:
        sample = critic.dataset.sample
        other = (
            Crossfit.of(LEARNERS["recurrent"], sample, critic.dataset.folds, seed).main_windows(sample).auc()
        )
        metrics["auc"] = max(metrics["auc"], other, key=lambda auc: auc["value"])
    return metrics


@dataclass(frozen=True)
class ImproveConfig:
    rounds: int = 4
    generations: int = 3
    """Of the search, in each round."""
    tune: int = 0
    """Decisions that the clones practise, over all the rounds."""
    limits: Sequence[str] = ()
    band: tuple[float, float] | None = None
    seed: int = 0


def improve_bot(
    game: Game, plays: Plays, agent: str | None, bot: Player, config: ImproveConfig, out: Path
) -> Improvement:
    """Saves the bot in `out`. With no `agent`, the bot is the people's clones, and only they are tuned."""
    names = _choose_limits(game, config.limits, with_habits=True) if agent else []
    if config.tune and agent and HABITS not in names:
        raise InputError(
            f"--tune tunes the clones behind {HABITS}. Add that to --limits, or leave out --tune."
        )
    plays, seed = replay(game, plays), config.seed
    most, rest = split_people(plays, HELD_OUT, seed)
    # The search knows only its own people's skill. The verdict asks for that of all the people.
    whole = Band.of(score_people(plays), config.band)
    loop, held_out = Arena(game, most, config.band), Arena(game, rest, (whole.low, whole.high))
    clones = _clone_people(loop, seed) if HABITS in names or not agent else None
    start = Fitted({} if agent else {HABITS: 1}, clones)
    found = run_rounds(loop, bot, start, _make_improver(loop, bot, names, start, config), config.rounds, seed)
    found.fitted.save(out, game)
    with stage("Judging the bot before and after") as report:
        before, after = parallel_map(
            partial(judge_held_out, held_out, bot, seed=seed), (start, found.fitted), report=report
        )
    return Improvement(
        game=game.name,
        score_name=game.score_name,
        agent=agent,
        is_simulated=not (loop.plays.table["kind"] == "human").any()
        and "simulated" in loop.plays.table["kind"],
        loop=_describe_people(loop),
        held_out=_describe_people(held_out),
        rounds=found.rounds,
        kept=found.kept,
        amounts=dict(found.fitted.amounts),
        before=before,
        after=after,
        settings=asdict(config) | {"limits": names},
        data_hash=plays.digest(),
        version=version("playalike"),
    )


def fit_amounts(
    game: Game, plays: Plays, bot: Player, limits: Sequence[str], generations: int, seed: int
) -> tuple[Fitted, float, float]:
    """Also gives the bot's distance from the people before and after, in their standard deviations."""
    names = _choose_limits(game, limits, with_habits=False)
    arena = Arena(game, replay(game, plays))
    search = LimitSearch(arena, bot, names, _clone_people(arena, seed) if HABITS in names else None, seed)
    plain = arena.play_again(bot, Fitted({}), seed)
    critic = Critic.of(arena.plays, arena.people, plain, seed)
    with stage("Fitting the limits") as report:
        for done in range(generations):
            search.run_generation([critic], heeds_detectors=False)
            report((done + 1) / generations)
    both = plain, arena.play_again(bot, search.best, seed)
    before, after = (critic.distance(critic.sample_of(one).summaries.values) for one in both)
    return search.best, before, after


def _make_improver(
    arena: Arena, bot: Player, names: Sequence[str], start: Fitted, config: ImproveConfig
) -> Callable[[Sequence[Critic], Callable[[float], None]], Fitted]:
    search, practising = LimitSearch(arena, bot, names, start.clones, config.seed), None
    if config.tune and start.clones is not None:
        practising = StagedTuning(arena, start.clones, config.tune, config.rounds, config.seed)

    def improved(critics: Sequence[Critic], report: Callable[[float], None]) -> Fitted:
        if practising is not None:
            search.clones = practising.tune_next_part(report)
        if not names:
            return Fitted(start.amounts, search.clones)
        for done in range(config.generations):
            search.run_generation(critics)
            report((done + 1) / config.generations)
        return search.best

    return improved


def _choose_limits(game: Game, given: Sequence[str], with_habits: bool) -> list[str]:
    body, names = Body(game), [name.removeprefix("+") for name in given]
    for name in names:
        if name not in LIMITS:
            raise unknown("limit", name, LIMITS)
        LIMITS[name].check(body)
    # Forgetting makes things unknown, which not every bot can cope with.
    left_out = (MEMORY,) if with_habits else (MEMORY, HABITS)
    usual = [name for name, limit in LIMITS.items() if name not in left_out and not limit.lacking(body)]
    return list(dict.fromkeys(names)) or usual


def _clone_people(arena: Arena, seed: int) -> Clones:
    return make_clones(arena.plays, CloneConfig(holdout=0, seed=seed))[0]


def _describe_people(arena: Arena) -> PeopleSplit:
    band = arena.band
    return PeopleSplit(
        people=len(arena.people), matches=len(arena.matches), band=(band.low, band.high), mean=band.mean
    )


class StagedTuning:
    """One run of tuning, of which each round of the loop does a part."""

    def __init__(self, arena: Arena, clones: Clones, steps: int, parts: int, seed: int) -> None:
        from playalike.tuning.scenarios import select_playable
        from playalike.tuning.tuner import Tuner

        config = CloneConfig(holdout=0, seed=seed)
        practised, tuned_on, _ = select_playable(
            arena.plays, *taught(arena.plays, config), len(arena.game.spec.seats)
        )
        dataset = Dataset(practised, tuned_on, clones.model.code, config.seed)
        self._tuner = Tuner.in_game(arena.game, dataset, clones, TuningSettings(steps=steps))
        self._learning, self._clones, self._parts, self._done = self._tuner.learn(), clones, parts, 0

    def tune_next_part(self, report: Callable[[float], None]) -> Clones:
        self._done += 1
        for _ in self._learning:
            report(share := self._tuner.spent * self._parts - self._done + 1)
            if share >= 1 and self._done < self._parts:
                break
        return replace(self._clones, tuned=self._tuner.model())

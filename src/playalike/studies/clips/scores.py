"""Our detector's opinion of each clip, to set beside the judges'."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl

from playalike._util.progress import stage
from playalike.core.errors import InputError, Note, counted, tell
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.judge.crossfit import Crossfit
from playalike.judge.dataset import EvalDataset, JudgeConfig
from playalike.judge.detector import load_detector
from playalike.judge.detectors import find_learner
from playalike.judge.evidence import BYSTANDER, CANDIDATE, PERSON, SHORTEST, Evidence, Source
from playalike.judge.folds import FOLDS
from playalike.judge.sample import WindowSample
from playalike.judge.windows import Windows
from playalike.sim.replay import replay
from playalike.stats.calibration import Calibration
from playalike.studies.answers import BOT
from playalike.studies.clips.clip import ClipRequest
from playalike.studies.clips.conditions import SourcePlays
from playalike.studies.clips.selection import Appearance, Cut

MOST_ROWS = 300_000
"""Beyond the clips' own matches, no more is learnt from. That keeps the wait short."""
DIGITS = 4


def score_clips(
    game: Game,
    recordings: Sequence[SourcePlays],
    appearances: Sequence[Appearance],
    cuts: Sequence[Cut],
    steps: int,
    request: ClipRequest,
) -> list[float | None]:
    shown = list(dict.fromkeys(cut.appearance.match for cut in cuts))
    if request.detector is not None:
        return _score_with_saved(
            request.detector, _join_logs(game, recordings, shown, 0), recordings, cuts, steps
        )
    try:
        _check_enough(appearances)
        others = sorted({appearance.match for appearance in appearances} - set(shown))
        order = [*shown, *np.random.default_rng(request.seed).permutation(others).tolist()]
        with stage("Asking the detector"), _silence_warnings():
            plays = _join_logs(game, recordings, order, len(order) - len(shown))
            return _score_out_of_fold(plays, appearances, cuts, steps, request.seed)
    except InputError as error:
        message = (
            f"The clips have no detector's score to set beside the judges'. {error} "
            "Or give a detector that was trained on other logs, with --detector."
        )
        tell([Note("no-detector", message)])
        return [None] * len(cuts)


def _check_enough(appearances: Sequence[Appearance]) -> None:
    people, bots = (len({t.player for t in appearances if (t.kind == BOT) is side}) for side in (False, True))
    if min(people, bots) < FOLDS:
        raise InputError(_too_few(people, bots))


def _too_few(people: int, bots: int) -> str:
    return (
        f"Scoring players whom it has not learnt from takes {FOLDS} people and {FOLDS} bots, and there are "
        f"{counted(people, 'person', 'people')} and {counted(bots, 'bot')}. Record more."
    )


@contextmanager
def _silence_warnings() -> Iterator[None]:
    """The judge's warnings are about its verdict, and name options that a study does not have."""
    logger = logging.getLogger("playalike")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


def _join_logs(game: Game, recordings: Sequence[SourcePlays], matches: Sequence[str], optional: int) -> Plays:
    """One log of these matches, with steps from 0. The last `optional` are kept only if there is room."""
    logs = {recording.source.path: recording for recording in recordings}.values()
    sizes = {
        r.match(name): size for r in logs for name, size in r.plays.table["episode"].value_counts().rows()
    }
    fitting = int(np.searchsorted(np.cumsum([sizes[match] for match in matches]), MOST_ROWS))
    kept, tables = set(matches[: max(fitting, len(matches) - optional)]), []
    for log in logs:
        if names := {name: log.match(name) for name in log.plays.episodes if log.match(name) in kept}:
            table = replay(game, log.plays.filter(pl.col("episode").is_in(list(names)))).table
            steps = pl.col("step") - pl.col("step").min().over("episode")
            tables.append(
                table.drop("setup.seed", strict=False).with_columns(steps, pl.col("episode").replace(names))
            )
    return Plays(pl.concat(tables, how="diagonal_relaxed"), game.spec, game=game.name)


def _around(times: np.ndarray, cut: Cut, steps: int, fewest: int) -> slice:
    """The seat's decisions within a clip, widened round its middle to at least `fewest`."""
    first, stop = np.searchsorted(times, [cut.start, cut.start + steps]).tolist()
    size = min(max(stop - first, fewest), len(times))
    first = min(max((first + stop - size) // 2, 0), len(times) - size)
    return slice(first, first + size)


def _score_with_saved(
    folder: Path, plays: Plays, recordings: Sequence[SourcePlays], cuts: Sequence[Cut], steps: int
) -> list[float | None]:
    detector, parts = load_detector(folder), []
    if detector.game not in (None, plays.game):
        raise InputError(f"The detector in {folder} is of {detector.game}, not {plays.game}. Give another.")
    for number, cut in enumerate(cuts):
        match = plays.filter(pl.col("episode") == cut.appearance.match)
        times = match.table.filter(match.own_decisions, seat=cut.appearance.seat)["step"].to_numpy()
        first, last = times[_around(times, cut, steps, detector.lengths[-1])][[0, -1]]
        part = match.table.filter(pl.col("step").is_between(first, last))
        parts.append(part.with_columns(episode=pl.lit(str(number)), player=pl.col("seat").cast(pl.String)))
    # Nobody is accused here, so the rate is one that needs no warning.
    seats = detector.score(Plays(pl.concat(parts), plays.spec, game=plays.game), false_accusations=0.5).seats
    found = {row[:2]: row[2] for row in seats.select("episode", "player", "bot_probability").rows()}
    chances = [found[str(number), str(cut.appearance.seat)] for number, cut in enumerate(cuts)]
    if all(chance is None for chance in chances):
        message = f"The detector in {folder} gives no probabilities. Train one on both people and bots."
        tell([Note("no-detector", message)])
    elif any(r.plays.digest() in detector.training["run"]["data_hashes"] for r in recordings):
        message = (
            f"The detector in {folder} learnt from these very logs, which flatters it. Train it on others."
        )
        tell([Note("seen-by-detector", message)])
    return [None if chance is None else round(chance, DIGITS) for chance in chances]


def _score_out_of_fold(
    plays: Plays, appearances: Sequence[Appearance], cuts: Sequence[Cut], steps: int, seed: int
) -> list[float | None]:
    sides = {
        (appearance.match, appearance.seat): CANDIDATE if appearance.kind == BOT else PERSON
        for appearance in appearances
    }
    seats = pl.DataFrame(
        [(*key, side) for key, side in sides.items()], ["episode", "seat", "side"], orient="row"
    )
    rows = plays.table.select("episode", "seat").join(
        seats, ["episode", "seat"], "left", maintain_order="left"
    )
    source = Source(plays, rows["side"].fill_null(BYSTANDER).to_numpy())
    dataset = EvalDataset.build(
        [source], [], JudgeConfig(window=max(steps, SHORTEST), seed=seed), for_verdict=True
    )
    sample, folds, learner = dataset.sample, dataset.folds, find_learner("trees")
    people, bots = (dataset.evidence.stints.filter(side=s)["player"].n_unique() for s in (PERSON, CANDIDATE))
    if min(people, bots) < FOLDS:
        # The judge would let so few be on both sides of a fold.
        raise InputError(_too_few(people, bots))
    fit = Crossfit.of(learner, sample, folds, seed)
    units, models = fit.main_windows(sample), {(fold, fold): model for fold, model in fit.models.items()}
    clips = WindowSample.cut(sample.signals, [_windows(dataset.evidence, cuts, steps)], sample.lengths)
    chances: list[float | None] = []
    for number, stint in enumerate(clips.stint):
        # Where everyone meets everyone, a player and their match may be in two folds. Both are held out.
        low, high = sorted((folds.player[stint], folds.match[stint]))
        train_rows = np.flatnonzero((folds.learns(low) & folds.learns(high))[sample.stint])
        others = units[(units.folds != low) & (units.folds != high)]
        if len(np.unique(sample.bots[train_rows])) < 2 or not others.has_both_sides:
            chances.append(None)
            continue
        if (low, high) not in models:
            models[low, high] = learner.fit(sample, train_rows, sample.bots[train_rows], seed)
        score = learner.scores(models[low, high], clips, np.array([number]))
        chances.append(
            round(float(Calibration.fit(others.scores, others.bots).probabilities(score, 0.5)[0]), DIGITS)
        )
    return chances


def _windows(evidence: Evidence, cuts: Sequence[Cut], steps: int) -> Windows:
    bounds = []
    for cut in cuts:
        stints = evidence.stints.filter(episode=cut.appearance.match, seat=cut.appearance.seat).select(
            "start", "stop"
        )
        # A seat that changed hands has several.
        start, stop = min(stints.rows(), key=lambda s: np.abs(evidence.steps[s[0] : s[1]] - cut.start).min())
        span = _around(evidence.steps[start:stop], cut, steps, SHORTEST)
        bounds.append((start + span.start, start + span.stop))
    return Windows(*np.array(bounds).T)

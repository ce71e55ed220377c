"""Whether clones will play, and whether practice helps them, from the log alone.

As in cloning, it is all done without the held-out play and measured on it. A world is learnt from the
rest and checked, and the clones of the rest practise there. They then play the held-out matches in a
second world.
"""

from dataclasses import replace
from statistics import NormalDist

import numpy as np
import polars as pl

from playalike._util.progress import stage
from playalike.clones.cloning import CloneConfig
from playalike.clones.dataset import Dataset
from playalike.clones.geometry import find_geometry
from playalike.clones.methods.style.model import StyleModel
from playalike.clones.model import Model
from playalike.clones.quality import Declined, Forecast
from playalike.clones.split import held_out
from playalike.core.arrays import Bools, Floats
from playalike.core.errors import InputError
from playalike.core.plays import Plays
from playalike.judge.crossfit import Crossfit
from playalike.judge.dataset import pair_up
from playalike.judge.detectors import find_learner
from playalike.tuning.evaluation import Played, estimate, match_recorded_form, play_again
from playalike.tuning.parts import ORIGIN, cut_episodes, join_parts
from playalike.tuning.scenarios import Scenarios, select_playable
from playalike.tuning.settings import TuningSettings
from playalike.tuning.tuner import Tuner
from playalike.tuning.worlds.check import check_world
from playalike.tuning.worlds.dynamics import Dynamics
from playalike.tuning.worlds.learnt import LearntWorld, count_affordable_rows, learn_world
from playalike.tuning.worlds.transitions import Transitions

FEWEST_DECISIONS, FEWEST_HELD_OUT, MOST_HELD_OUT, MOST_SEATS = 5_000, 500, 60_000, 16
SHORT_PART = 200
"""A world that is not good enough to practise in is given the true state again after so many steps."""
CLEAR_GAIN, CLEAR_LOSS = 1.5, 1.0
"""In standard errors of the change in how far a clone's score is from its player's."""
CLEAR_SEPARATION = 0.12
"""From an AUC of 0.50 to 0.55, or from 0.90 to 0.92."""
CAUGHT = NormalDist().inv_cdf(0.65)
ACCOUNTS, SHORTEST_ACCOUNT = 20, 100


def forecast(model: Model, whole: Dataset, held: Bools, settings: TuningSettings) -> Forecast:
    """`model` has learnt from all but the `held` rows. If there are none, only practice is decided."""
    seed, is_measured = whole.seed, held.any()
    if len(whole) < FEWEST_DECISIONS:
        return decline(model, "short")
    if count_affordable_rows(whole) < FEWEST_DECISIONS or whole.plays.spec.most_seats > MOST_SEATS:
        return decline(model, "wide")
    if not is_measured:
        held = held_out(whole.plays, whole.chosen, CloneConfig.holdout, "episodes", seed)
    if (split := _split(model, whole, held)) is None:
        return decline(model, "short")

    scenarios, validation = split
    with stage("Learning the game's rules from the log"):
        world = learn_world(scenarios.dataset, seed)
        check = check_world(
            LearntWorld(world.dynamics, Transitions.of(validation)), np.random.default_rng(seed)
        )
    found = decline(model, "unpredictable")
    found["check"] = check.summary()
    if not (check.can_estimate if is_measured else check.can_practise):
        return found

    models: dict[Played, Model] = {"plain": model}
    if not check.can_practise:
        validation = replace(validation, plays=cut_episodes(validation.plays, SHORT_PART))
    elif isinstance(model, StyleModel) and _passes_already(world.dynamics, validation, model):
        found["practice"] = "unneeded"
    elif isinstance(model, StyleModel):
        models["tuned"] = _try_practice(Tuner(world, scenarios, model, settings))
    with stage("Playing the held-out matches"):
        if "tuned" in models:
            # It has other trees from more play, so its mistakes are not those that were practised on.
            world = learn_world(make_scenarios(model, whole, np.zeros_like(held)).dataset, seed + 1)
        people, played = _play(world.dynamics, validation, models)
        if "tuned" in played:
            found["practice"] = "kept" if _has_helped(people, played, seed) else "no-gain"
        found["declined"] = None if is_measured else "short"
        if is_measured:
            people = join_parts(people, validation.plays, is_played=False)
            played = {side: join_parts(log, validation.plays, is_played=True) for side, log in played.items()}
            saved: Played = "tuned" if found["practice"] == "kept" else "plain"
            found["estimate"] = expected = estimate(people, played, saved, model.players, check.score_error)
            if not check.can_practise and ORIGIN in validation.plays.table:
                expected["reset_every"] = SHORT_PART
    return found


def decline(model: Model, why: Declined) -> Forecast:
    could_practise = isinstance(model, StyleModel)
    return Forecast(practice="no-world" if could_practise else "off", declined=why, check=None, estimate=None)


def make_scenarios(model: Model, whole: Dataset, held: Bools) -> Scenarios:
    """The matches up to their held-out rows."""
    dataset = Dataset(*select_playable(whole.plays, whole.chosen, held)[:2], model.code, whole.seed)
    if not isinstance(model, StyleModel):
        # Only style clones have found the geometry already.
        dataset = dataset.sample(count_affordable_rows(dataset))
        spec = replace(model.spec, geometry=find_geometry(dataset.plays))
        dataset = replace(dataset, code=replace(model.code, spec=spec))
    return Scenarios.of(dataset, model)


def _split(model: Model, whole: Dataset, held: Bools) -> tuple[Scenarios, Dataset] | None:
    """The play before the held-out rows, and that after the last one learnt from, if both will do."""
    table = whole.plays.table.select("episode", "step", learnt=whole.chosen & ~held)
    later = (pl.col("step") > pl.col("step").filter("learnt").max().over("episode")).fill_null(True)
    tails = table.select(later).to_series().to_numpy()
    try:
        scenarios = make_scenarios(model, whole, held)
        unseen, chosen, _ = select_playable(
            whole.plays.filter(tails), whole.chosen[tails], np.zeros(tails.sum(), bool)
        )
    except InputError:
        return None
    if chosen.sum() < FEWEST_HELD_OUT or len(scenarios.dataset) < FEWEST_DECISIONS / 2:
        return None
    return scenarios, replace(scenarios.dataset, plays=unseen, chosen=chosen).sample(MOST_HELD_OUT)


def _passes_already(dynamics: Dynamics, validation: Dataset, model: Model) -> bool:
    """With no score to watch, practice could lose some skill unseen, so it needs a clear fault to mend."""
    if np.nan_to_num(validation.plays.rewards()).any():
        return False
    people, played = _play(dynamics, validation, {"plain": model})
    return _measure_separation(people, played["plain"], validation.seed) <= CAUGHT


def _try_practice(tuner: Tuner) -> Model:
    with stage("Trying practice in that world") as report:
        for _ in tuner.learn():
            report(tuner.spent)
    return tuner.model()


def _play(
    dynamics: Dynamics, validation: Dataset, models: dict[Played, Model]
) -> tuple[Plays, dict[Played, Plays]]:
    """The matches as they were recorded, and as each model plays them."""
    scenarios = Scenarios.of(validation, models["plain"])
    validation = scenarios.dataset
    world = LearntWorld(dynamics, Transitions.of(validation), keeps_lengths=ORIGIN in validation.plays.table)
    return match_recorded_form(validation), {
        side: play_again(world, scenarios, each, validation.seed) for side, each in models.items()
    }


def _has_helped(people: Plays, played: dict[Played, Plays], seed: int) -> bool:
    """Whether score or likeness is clearly better, and neither is worse."""
    gains = _measure_misses(people, played["plain"]) - _measure_misses(people, played["tuned"])
    if len(gains) > 2:
        score = gains.mean() / (gains.std(ddof=1) / np.sqrt(len(gains)) + 1e-9)
    else:
        # So few matches can show no gain, and any loss in them may be real.
        score = 0.0 if gains.mean() >= 0 else -np.inf
    before, after = (_measure_separation(people, log, seed) for log in (played["plain"], played["tuned"]))
    is_better = score > CLEAR_GAIN or (before > CAUGHT and before - after > CLEAR_SEPARATION)
    is_less_like = not (np.isnan(before) or after - before < CLEAR_SEPARATION)
    return bool(is_better and score > -CLEAR_LOSS and not is_less_like)


def _measure_misses(people: Plays, played: Plays) -> Floats:
    """For each match, how far its clones' usual scores are from its players'."""
    seat = ["episode", "seat"]
    scores = played.table.group_by(seat).agg(score=pl.sum("reward"))
    usual = scores.with_columns(pl.col("episode").str.replace(r"#\d+$", "")).group_by(seat).mean()
    both = people.table.group_by(seat).agg(pl.sum("reward")).join(usual, seat, "left")
    miss = (pl.col("score").fill_null(0) - pl.col("reward")).abs().mean()
    return both.group_by("episode").agg(miss).sort("episode")["score"].to_numpy()


def _measure_separation(people: Plays, played: Plays, seed: int) -> float:
    """The judge's AUC as a normal deviate, which keeps its meaning where nearly all are caught.

    It is NaN where there is too little play to judge.
    """
    first = played.table.filter(pl.col("episode").str.ends_with("#0"))
    first = first.with_columns(pl.col("episode").str.strip_suffix("#0"))
    # The judge deals its folds by account, and a log may have only one player.
    stretch = pl.int_range(pl.len()).over("episode", "seat") // max(len(people) // ACCOUNTS, SHORTEST_ACCOUNT)
    account = pl.concat_str("episode", "seat", stretch, separator=" ")
    logs = [
        replace(played, table=table.with_columns(player=account).drop("time", strict=False))
        for table in (people.table, first)
    ]
    try:
        both = pair_up(logs[0], logs[1], [*logs[0].players, *logs[1].players], seed)
        auc = (
            Crossfit.of(find_learner("trees"), both.sample, both.folds, seed).main_windows(both.sample).auc()
        )
    except InputError:
        return np.nan
    return NormalDist().inv_cdf(float(np.clip(auc["value"], 0.5, 0.999)))

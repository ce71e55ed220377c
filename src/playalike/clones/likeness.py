"""How alike players are: by how their clones choose when put in the same situations."""

from dataclasses import replace
from typing import Literal, get_args

import numpy as np
import polars as pl

from playalike._util.parallel import one_blas_thread
from playalike.clones.dataset import Dataset
from playalike.clones.model import Model
from playalike.core.arrays import Floats, Ints
from playalike.core.errors import InputError, counted, unknown

ProfileBy = Literal["style", "skill"]
SITUATIONS = 256
SITUATIONS_FROM = 30_000
MOST_NUMBERS = 1024
"""A style is at most this many numbers, so that thousands of players' styles fit in memory."""
MOST_QUESTIONS = 500_000
"""To all the clones together."""


def styles(model: Model, dataset: Dataset) -> Floats:
    """[the model's players, numbers]: square roots of probabilities, so that distances are Hellinger's."""
    rng = np.random.default_rng(dataset.seed)
    sample = replace(dataset, code=model.code).sample(SITUATIONS_FROM)
    affordable = min(MOST_NUMBERS // model.code.width, MOST_QUESTIONS // len(model.players))
    count = min(SITUATIONS, len(sample), max(affordable, 16))
    asked = np.zeros(len(sample.plays), bool)
    asked[rng.choice(np.flatnonzero(sample.chosen), count, replace=False)] = True
    batches = list(sample.only(asked).examples(model.encoder))
    features = np.concatenate([batch.features for batch in batches])
    masks = [batch.allowed for batch in batches if batch.allowed is not None]
    allowed = np.concatenate(masks) if masks else None
    answers = np.empty((len(model.players), count * model.code.width), np.float32)
    # On such small products, threads mostly wait for each other.
    with one_blas_thread():
        for index, answer in enumerate(answers, 1):
            answer[:] = (
                model.distribution(features, np.full(count, index), allowed).marginals(paths=2).ravel()
            )
    return np.sqrt(answers / count)


def flat_map(styles: Floats) -> tuple[Floats, float]:
    """Each style's place in two dimensions, and the share of the differences that those show."""
    centred = styles - styles.mean(axis=0)
    left, strengths, _ = np.linalg.svd(centred, full_matrices=False)
    places = np.zeros((len(styles), 2))
    places[:, : len(strengths)] = (left * strengths)[:, :2]
    total = float((strengths**2).sum())
    return places, float((strengths[:2] ** 2).sum()) / total if total else 1.0


def check_profiles(dataset: Dataset, count: int, by: ProfileBy) -> None:
    if by not in get_args(ProfileBy):
        raise unknown("way to form profiles", by, get_args(ProfileBy))
    if not 0 <= count <= len(dataset.players):
        raise InputError(
            f"{counted(len(dataset.players), 'player')} cannot be grouped into {count} profiles."
        )
    if count and by == "skill" and np.isnan(dataset.plays.rewards()[dataset.chosen]).all():
        raise InputError("Profiles by skill need a reward. Name its column with --reward, or give --game.")


def profiles(dataset: Dataset, styles: Floats, count: int, by: ProfileBy) -> dict[str, list[str]]:
    """Groups of players: `style-1` is the largest, and `skill-1` the weakest."""
    groups = _by_style(styles, count, dataset.seed) if by == "style" else _by_skill(dataset, count)
    prefix = by + "-"
    while any(name.startswith(prefix) for name in dataset.players):
        prefix = "profile-" + prefix
    names = np.array(dataset.players, object)
    return {f"{prefix}{n}": names[groups == group].tolist() for n, group in enumerate(np.unique(groups), 1)}


def _by_style(styles: Floats, count: int, seed: int) -> Ints:
    from sklearn.cluster import KMeans

    count = min(count, len(np.unique(styles, axis=0)))
    groups = KMeans(count, n_init=10, random_state=seed).fit_predict(styles)
    by_size: Ints = np.argsort(np.argsort(-np.bincount(groups), kind="stable"))[groups]
    return by_size


def _by_skill(dataset: Dataset, count: int) -> Ints:
    """Equal groups by reward per decision, less the usual reward in the same set-up."""
    spec = dataset.plays.spec
    reward = pl.col("reward").fill_null(0)
    usual = reward.mean().over(spec.columns("setup")) if spec.setups else reward.mean()
    skills = (
        dataset.plays.table.filter(dataset.chosen)
        .with_columns(skill=reward - usual)
        .group_by("player")
        .agg(pl.col("skill").mean())
        .sort("player")["skill"]
    )
    return ((skills.rank("ordinal").cast(pl.Int64) - 1) * count // len(skills)).to_numpy()

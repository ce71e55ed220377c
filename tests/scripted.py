"""Logs in which scripted players stand for people and for bots, so that the truth is known."""

import numpy as np
import polars as pl

import playalike

MOVES = np.array(["left", "right", "wait"])


def loose(rng, steps):
    """The reference style: a taste of their own, and otherwise at random."""
    return rng.choice(3, steps, p=rng.dirichlet([20, 20, 20]))


def cycling(rng, steps):
    return np.where(rng.random(steps) < 0.8, np.arange(steps) % 3, rng.integers(3, size=steps))


def sticky(rng, steps):
    return np.cumsum(rng.integers(1, 3, steps) * (rng.random(steps) < 0.3)) % 3


def table(styles, kind, prefix, matches=1, steps=200, seed=0):
    """One player for each style, alone in each of their matches."""
    rng = np.random.default_rng(seed)
    return pl.concat(
        pl.DataFrame({"step": range(steps), "act.move": MOVES[style(rng, steps)]}).with_columns(
            episode=pl.lit(f"{prefix}{number}-{match}"), player=pl.lit(f"{prefix}{number}"), kind=pl.lit(kind)
        )
        for number, style in enumerate(styles)
        for match in range(matches)
    )


def mixed(people=30, bots=(cycling,) * 30, seed=0, **options):
    reference = table([loose] * people, "human", "p", seed=seed, **options)
    return pl.concat([reference, table(bots, "bot", "b", seed=seed + 1, **options)])


def read(*tables):
    return playalike.read(pl.concat(tables))

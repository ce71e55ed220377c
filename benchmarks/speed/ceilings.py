"""Only the matrix products of a work, which no way of doing it in 32-bit floats can leave out."""

import json
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from benchmarks.speed import terms
from benchmarks.speed.laps import Lap


def cloning_ceiling(folder: Path) -> Iterator[Lap]:
    return _laps(_products(terms.BATCH, _policy(terms.INPUTS), learns=True) * 512, 512 * terms.BATCH)


def gail_ceiling(folder: Path) -> Iterator[Lap]:
    """Each net sees each step once, and then learns."""
    given = json.loads((folder / terms.GAIL_TERMS).read_text("utf-8"))
    policy, batch = _policy(given["inputs"]), given["batch"]
    critic, discriminator = (
        (given["inputs"], *[given[f"{net}_width"]] * 2, 1) for net in ("critic", "discriminator")
    )
    seeing = [each for net in (policy, critic, discriminator) for each in _products(batch, net, learns=False)]
    learning = [each for net in (policy, critic) for each in _products(batch, net, learns=True)]
    judging = _products(2 * given["pairs"], discriminator, learns=True)
    a_round = (seeing + learning) * (given["round"] // batch) + judging * given["discriminator_updates"]
    return _laps(a_round * terms.ROUNDS_A_LAP, given["round"] * terms.ROUNDS_A_LAP)


def _policy(inputs: int) -> tuple[int, ...]:
    from benchmarks.speed.chase_rules import MOVES

    return inputs, terms.WIDTH, terms.WIDTH, len(MOVES)


def _products(rows: int, widths: tuple[int, ...], learns: bool) -> list[tuple]:
    """Forwards and, if it learns, to the weights and back to hidden units."""
    import numpy as np

    rng, products = np.random.default_rng(0), []
    for layer, shape in enumerate(pairwise(widths)):
        before, after = (rng.random((rows, size), np.float32) for size in shape)
        weights = rng.random(shape, np.float32)
        pairs = [(before, weights), *[(before.T, after), (after, weights.T)][: learns * (2 if layer else 1)]]
        products += [(left, right, left @ right) for left, right in pairs]
    return products


def _laps(products: list[tuple], count: int) -> Iterator[Lap]:
    import numpy as np

    while True:
        with Lap(count=count) as lap:
            for left, right, out in products:
                np.matmul(left, right, out=out)
        yield lap

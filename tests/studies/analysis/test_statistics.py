"""Each statistic against SciPy's, a count of every case, or a worked example."""

from collections import Counter
from itertools import permutations, product

import numpy as np
import pytest
from scipy import stats

from playalike.studies.analysis import classical
from playalike.studies.analysis.comparisons import holm
from playalike.studies.analysis.estimates import difference, estimate
from playalike.studies.analysis.sample import AnswerSample
from playalike.studies.analysis.sorting import call_chance, grouping_chance, pairing_chance


@pytest.mark.parametrize(("clips", "sizes"), [((2, 2, 2), (2, 2, 2)), ((1, 2, 4), (1, 3, 3)), ((3, 3), (6,))])
def test_chance_is_exact_for_other_sizes(clips, sizes):
    players, ends = np.repeat(range(len(clips)), clips).tolist(), np.cumsum(sizes)
    orders = set(permutations(players))
    deals = [[order[end - size : end] for size, end in zip(sizes, ends, strict=True)] for order in orders]
    grouped = [sum(max(Counter(group).values()) - 1 for group in deal) for deal in deals]
    assert grouping_chance(clips, sizes) == pytest.approx((np.mean(grouped), np.var(grouped)), abs=1e-9)
    called = [
        sum((player == 0) == call for group, call in zip(deal, calls, strict=True) for player in group)
        for deal in deals
        for calls in product((True, False), repeat=len(sizes))
    ]
    assert call_chance(clips[0], sizes) == pytest.approx((np.mean(called), np.var(called)))
    paired = [np.equal(order, players).sum() for order in orders]
    assert pairing_chance(tuple(players)) == pytest.approx((np.mean(paired), np.var(paired)))


def test_rank_tests_agree_with_scipy():
    rng = np.random.default_rng(0)
    for differences in (rng.normal(0.3, 1, 25), rng.integers(-2, 4, 8), rng.integers(-3, 5, 200)):
        assert classical.wilcoxon(differences.astype(float)) == pytest.approx(
            tuple(stats.wilcoxon(differences))
        )
    blocks = rng.integers(1, 5, (15, 4)).astype(float)
    found = classical.friedman(blocks)
    assert (found["value"], found["p"]) == pytest.approx(tuple(stats.friedmanchisquare(*blocks.T)))


def test_correlations_agree_with_scipy():
    first, second = np.random.default_rng(0).normal(size=(2, 30))
    found, known = classical.correlation(first, second, 0.05, by_rank=False), stats.pearsonr(first, second)
    assert (*found["r"].values(), found["p"]) == pytest.approx(
        (known[0], *known.confidence_interval(), known[1])
    )
    ranked = classical.correlation(first, second, 0.05, by_rank=True)
    assert (ranked["r"]["value"], ranked["p"]) == pytest.approx(tuple(stats.spearmanr(first, second)))


def test_holm_keeps_the_order():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_a_test_and_its_interval_always_agree():
    rng = np.random.default_rng(0)
    for _ in range(200):
        judges = int(rng.integers(3, 60))
        first, second = (
            AnswerSample(
                (rng.random(judges * 3) < share) * 1.0,
                np.full(judges * 3, 1 / 3 / judges),
                np.arange(judges * 3) // 3,
                (),
            )
            for share in rng.choice([0, 0.4, 0.5, 0.95, 1], 2)
        )
        for found, null in (
            (estimate(first, "by_judge", True), 0.5),
            (difference(first, second, "by_judge", True), 0),
        ):
            test = found.inference(null, 0.15, 0.05)
            assert (test["p"] < 0.05) == (test["low"] > 0 or test["high"] < 0)
            assert (test["p_equivalence"] < 0.05) == (test["inner_low"] > -0.15 and test["inner_high"] < 0.15)

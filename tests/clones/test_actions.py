from itertools import product

import numpy as np
import pytest

from playalike.clones.actions import ActionEncoder
from playalike.clones.bins import Bins
from playalike.clones.distribution import Distribution
from playalike.core.spec import Choice, Spec
from playalike.nn.signals import Signals

BUTTONS = Spec(tuple(Choice(name, (False, True)) for name in ("left", "right", "jump")))
PLAYED = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 1, 1]] * 10, np.float32)
EVERY = np.array(list(product((0, 1), repeat=3)))


def distribution(rows, legal=None):
    code = ActionEncoder.fit(BUTTONS, PLAYED)
    allowed = None if legal is None else np.tile(BUTTONS.mask(legal), (rows, 1))
    return Distribution(code, rows, lambda *_: np.tile(np.log([1.0, 2, 3, 4]), (rows, 1)), allowed)


def drawn_from(distribution):
    return distribution.draw(np.full((distribution.rows, 3), np.nan, np.float32), np.random.default_rng(0))


def drawn_in_own_bins(played, last, rng):
    bins, luck = Bins.fit(played), rng.random((len(played), 2))
    return bins.sample(bins.levels(played)[:, None], Signals.of(last[:, None]), luck)[:, 0]


@pytest.mark.parametrize("legal", [None, {"jump": [False]}, {"left": [True], "right": [True]}])
def test_the_chances_of_all_actions_add_up_to_one(legal):
    assert np.exp(distribution(8, legal).judge(EVERY)[0]).sum() == pytest.approx(1)


def test_an_unplayed_combination_has_a_finite_log_loss_and_is_never_drawn():
    assert np.isfinite(distribution(8).judge(EVERY)[0]).all()
    drawn = drawn_from(distribution(2000))
    assert {tuple(row) for row in drawn} == {tuple(row) for row in PLAYED}


def test_marginals_follow_a_mask():
    np.testing.assert_allclose(distribution(1).marginals(), [[0.6, 0.4, 0.5, 0.5, 0.7, 0.3]], atol=1e-6)
    np.testing.assert_allclose(distribution(1, {"right": [True]}).marginals()[0, 4:], [0.4, 0.6], atol=1e-6)


def test_a_mask_wins_over_what_was_played():
    forced = distribution(200, {"left": [True], "right": [True]})
    assert {tuple(row) for row in drawn_from(forced)} == {(1, 1, 0), (1, 1, 1)}
    np.testing.assert_allclose(forced.marginals()[0], [0, 1, 0, 1, 0.5, 0.5])


def test_bins_give_back_only_recorded_values_and_keep_a_resting_stick_exact():
    rng = np.random.default_rng(0)
    played = rng.permutation(np.concatenate([np.zeros(500), rng.normal(900, 5, 500)]).astype(np.float32))
    drawn = drawn_in_own_bins(played, np.full(1000, np.nan, np.float32), rng)
    assert np.isin(drawn, played).all()
    assert ((drawn == 0) == (played == 0)).all()
    assert np.abs(drawn - played).mean() < 1


def test_a_held_stick_does_not_jitter():
    rng = np.random.default_rng(0)
    played = np.repeat(rng.random(100), 20).astype(np.float32)
    assert (drawn_in_own_bins(played, played, rng) == played).mean() > 0.98

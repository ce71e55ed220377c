"""The compiled decision against the NumPy code that scores, explains and is exported."""

import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from made_up_logs import solo

from playalike import Seat
from playalike.clones.cloning import make_dataset
from playalike.clones.methods.style.history_dropout import HistoryMasks
from playalike.clones.methods.style.model import StyleAgents, StyleModel
from playalike.clones.methods.style.network import FIXED, Network
from playalike.clones.methods.style.plan import make_plan
from playalike.clones.methods.style.run import Result
from playalike.clones.methods.style.settings import StyleSettings
from playalike.clones.methods.style.tuned import TunedModel
from playalike.clones.model import CloneAgents
from playalike.clones.personal import PersonalModel

ROWS = 3000


@cache
def log(stick):
    """Two buttons that share a head, and two wide controls that clash with each other."""
    rng = np.random.default_rng(0)
    aim, left = rng.integers(30, size=ROWS), rng.random(ROWS) < 0.5
    gear = np.where(
        aim < 15, rng.integers(3, size=ROWS), rng.integers(30, size=ROWS) * (rng.random(ROWS) < 0.5)
    )
    columns = {"obs.wind": rng.normal(size=ROWS), "obs.zone": rng.choice(list("abc"), ROWS)}
    columns |= {"act.left": left, "act.right": ~left & (rng.random(ROWS) < 0.5)}
    columns |= {"act.aim": [f"a{each}" for each in aim], "act.gear": [f"g{each}" for each in gear]}
    sticks = {
        "jumpy": np.repeat(rng.random(ROWS), [1, 2] * (ROWS // 2))[:ROWS],
        "smooth": np.sin(rng.normal(0, 0.1, ROWS).cumsum()),
    }
    return solo(columns | ({"act.stick": sticks[stick]} if stick else {}))


def untrained(stick=None, reach=0, tuned=False):
    """Large random weights, so that every one of them matters."""
    plays, rng = log(stick), np.random.default_rng(1)
    dataset = make_dataset(plays, plays.own_decisions)
    plan = make_plan(dataset)
    built = plan.architecture
    used, used_extras = np.split(HistoryMasks(built).reaches[reach], [built.inputs.width])
    weights = Network(built, plan.hints).initial(24, 4, 2, rng) | built.initial(rng)
    weights |= {
        "centre": rng.random(len(used), np.float32) * used,
        "reach": used,
        "reach.extras": used_extras,
    }
    model = StyleModel.of(plan, dataset.players, StyleSettings(24, 4), Result(weights, reach, 0))
    model = TunedModel.starting_from(model, 50) if tuned else model
    stirred = {
        name: (value + rng.normal(0, 0.2, value.shape)).astype(np.float32)
        for name, value in model.tensors.items()
        if name not in ("hints", *FIXED)
    }
    return replace(model, tensors=model.tensors | stirred)


def pair(model, count):
    seats = [Seat(("ana", "bo", "new")[seat % 3]) for seat in range(count)]
    if isinstance(model, TunedModel):
        players, drives = model.indices(seat.player for seat in seats), np.linspace(-1, 1, count)
        return [StyleAgents(model, players, model.with_drives(players, drives), seats, 6) for _ in range(2)]
    return [model.agents(seats, 6) for _ in range(2)]


def situations(rng, count):
    return np.column_stack([rng.normal(size=count), rng.integers(3, size=count)]).astype(np.float32)


@pytest.mark.parametrize("count", [1, 200, 3300])
@pytest.mark.parametrize(("reach", "tuned"), [(0, False), (2, False), (0, True)])
def test_it_draws_the_very_same_actions(count, reach, tuned):
    model, rng = untrained(reach=reach, tuned=tuned), np.random.default_rng(2)
    assert len(model.code.heads) > 1
    assert len(model.code.clashes)
    quick, plain = pair(model, count)
    for step in range(12 if count < 1000 else 2):
        which, seen = rng.permutation(count)[: count * 3 // 4 + 1], situations(rng, count * 3 // 4 + 1)
        masks = np.hstack(
            [np.ones((len(which), 4), bool), rng.random((len(which), model.code.width - 4)) < 0.6]
        )
        masks = masks if step % 2 else None
        differs = quick.act(which, seen, masks) != CloneAgents.act(plain, which, seen, masks)
        # Among thousands, a random number may lie within float32's rounding of the edge between two actions.
        assert differs.any(axis=1).sum() <= len(which) // 1000


@pytest.mark.parametrize("tuned", [False, True])
def test_a_personal_correction_is_played_as_it_was_learnt(tuned):
    plain, base, rng = untrained(reach=2), untrained(reach=2, tuned=tuned), np.random.default_rng(2)
    columns, code = plain.network.inputs, plain.code
    shapes = {"centre": columns, "slopes": (columns, code.width)}
    shapes |= {f"bias{number}": len(head) for number, head in enumerate(code.heads)}
    tensors = {name: rng.normal(0, 0.3, shape).astype(np.float32) for name, shape in shapes.items()}
    quick, slow = pair(PersonalModel.upon(base, tensors), 20)
    for _ in range(6):
        which, seen = np.arange(20), situations(rng, 20)
        features = slow.look(which, seen)[0]
        shifts = (features[:, :columns] - tensors["centre"]) @ tensors["slopes"]
        shared = base.distribution_as(features, slow.vectors[:, : base.vector_width], None)
        logits = [
            each.logits(0, np.empty((20, 0))) for each in (slow.distribution(which, features, None), shared)
        ]
        np.testing.assert_allclose(
            logits[0] - logits[1], code.summed(0, shifts) + tensors["bias0"], atol=1e-3
        )
        np.testing.assert_array_equal(quick.act(which, seen), CloneAgents.act(slow, which, seen))


def test_a_copy_plays_on_by_itself():
    agents, seen, which = pair(untrained(), 3)[0], situations(np.random.default_rng(2), 3), np.arange(3)
    agents.act(which, seen)
    copy = pickle.loads(pickle.dumps(agents))
    first, second = ([each.act(which, seen) for _ in range(5)] for each in (agents, copy))
    np.testing.assert_array_equal(first, second)


def test_it_can_show_all_of_its_features():
    model, rng, which = untrained(reach=2), np.random.default_rng(2), np.arange(3)
    quick, plain = pair(model, 3)
    for _ in range(4):
        seen = situations(rng, 3)
        actions, features = quick.act_openly(which, seen, None)
        expected, split = plain.look(which, seen)[0], model.network.inputs
        np.testing.assert_array_equal(features[:, :split], expected[:, :split])
        # The recurrent state's sums are taken in another order.
        np.testing.assert_allclose(features[:, split:], expected[:, split:], atol=1e-6)
        plain.watch(which, seen, actions)


def test_a_number_is_drawn_from_its_bins_and_held_as_often():
    model, which = untrained("jumpy"), np.arange(4000)
    seen, bins = np.zeros((len(which), 2), np.float32), model.code.bins[4]
    quick, plain = pair(model, len(which))
    ours = [quick.act(which, seen)[:, 4] for _ in range(2)]
    theirs = [CloneAgents.act(plain, which, seen)[:, 4] for _ in range(2)]
    assert np.isin(ours, bins.samples).all()
    assert len(np.unique(ours)) == pytest.approx(len(np.unique(theirs)), rel=0.1)
    assert np.mean(ours) == pytest.approx(np.mean(theirs), abs=0.02)
    stayed = bins.levels(ours[0]) == bins.levels(ours[1])
    assert (ours[0] == ours[1])[stayed].mean() == pytest.approx(bins.hold, abs=0.05)


def test_a_smooth_control_takes_the_same_values():
    model, rng, which = untrained("smooth"), np.random.default_rng(2), np.arange(20)
    assert model.layout.flows
    quick, plain = pair(model, len(which))
    for _ in range(4):
        seen = situations(rng, len(which))
        np.testing.assert_allclose(quick.act(which, seen), CloneAgents.act(plain, which, seen), atol=1e-4)


def test_a_mask_wins_over_what_was_played():
    model, which = untrained(), np.arange(100)
    masks = np.tile(model.spec.mask({"left": [True]}), (100, 1))
    masks[::2] = model.spec.mask({"left": [True], "right": [True]})
    actions = pair(model, 100)[0].act(which, np.zeros((100, 2)), masks)
    assert {tuple(row) for row in actions[::2, :2]} == {(1, 1)}
    assert {tuple(row) for row in actions[1::2, :2]} == {(1, 0)}


def test_arrays_that_do_not_fit_are_refused():
    agents = pair(untrained(), 2)[0]
    with pytest.raises(IndexError, match="names a seat"):
        agents.act([2], np.zeros((1, 2)))
    with pytest.raises(ValueError, match="broadcast"):
        agents.act([0], np.zeros((1, 3)))
    with pytest.raises(ValueError, match="broadcast"):
        agents.act([0], np.zeros((1, 2)), np.ones((1, 3), bool))

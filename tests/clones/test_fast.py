"""The compiled seat loop, against the same policy in NumPy."""

import pickle
import sys
import threading

import numpy as np
import pytest

from playalike.clones import fast
from playalike.clones import operations as op
from playalike.clones.fast import SeatLoop
from playalike.clones.features import Features
from playalike.clones.policy import CompiledPolicy, SeatArrays, Widths

OBSERVED, OWN, OUTCOME = slice(1, 3), [4, 3], slice(5, 7)
FEATURES = Features([op.show(op.column(1, 0)), op.show(op.previous(op.column(4, 0)))])
WIDTHS = Widths(features=2, frames=7, state=20, vectors=1, allowed=3, uniforms=2)


def decide(features, frames, state, vectors, allowed, uniforms):
    state = np.tanh(state[:, ::-1] + np.arange(20) * features[:, :1] / 20 + np.sin(vectors))
    actions = np.concatenate([allowed * frames[:, 2:3], uniforms, state[:, :2]], axis=1)
    return actions, state[:, 5:7] + features[:, 1:], state, features


def make_seats(count):
    rng = np.random.default_rng(0)
    frames, states, vectors = (rng.normal(size=(count, n)).astype(np.float32) for n in (7, 20, 1))
    return SeatArrays(frames, FEATURES.blank_memory(count), states, vectors, OBSERVED, OWN, OUTCOME)


def make_loop(seats):
    return SeatLoop(CompiledPolicy(decide, WIDTHS, 7, FEATURES.program), seats, np.random.default_rng(1))


def act_in_numpy(seats, rng, which, observations, allowed):
    frames, memories = seats.frames[which], seats.memories[which]
    frames[:, OBSERVED] = observations
    features, uniforms = FEATURES.run(frames, np.arange(len(which)), memories), rng.random((2, len(which))).T
    allowed = np.ones((len(which), 3)) if allowed is None else allowed
    actions, frames[:, OWN], seats.states[which], seen = decide(
        features, frames, seats.states[which], seats.vectors[which], allowed, uniforms
    )
    frames[:, OUTCOME] = np.nan
    seats.frames[which], seats.memories[which] = frames, memories
    return actions, seen


@pytest.mark.parametrize("count", [1, 3, 23, 200])
def test_it_does_to_the_seats_what_numpy_does(count, monkeypatch):
    monkeypatch.setattr(fast, "ROWS_A_THREAD", 50)
    monkeypatch.setattr(fast, "count_cores", lambda: 2)
    ours, theirs = make_seats(count), make_seats(count)
    loop, uniforms, rng = make_loop(ours), np.random.default_rng(1), np.random.default_rng(2)
    for step in range(fast.DRAWS_AHEAD + 10):
        which = rng.permutation(count)[: count * 3 // 4 + 1]
        observations = rng.normal(size=(len(which), 2)).astype(np.float32)
        allowed = None if step % 3 else rng.random((len(which), 3)) < 0.5
        if step % 7 == 0:
            ours.vectors[0] = theirs.vectors[0] = rng.normal() * (step > 0)
        actions, seen = act_in_numpy(theirs, uniforms, which, observations, allowed)
        if step % 4:
            np.testing.assert_allclose(loop.act(which, observations, allowed), actions, atol=1e-4)
        else:
            both = np.hstack(loop.act_compiled(which, observations, allowed, is_open=True))
            np.testing.assert_allclose(both, np.hstack([actions, seen]), atol=1e-4)
    np.testing.assert_allclose(np.hstack(ours[:4]), np.hstack(theirs[:4]), atol=1e-4)


@pytest.mark.parametrize("count", [1, 20])
def test_a_copy_plays_on_by_itself(count):
    loop, which, observations = make_loop(make_seats(count)), np.arange(count), np.ones((count, 2))
    loop.act(which, observations)
    copy = pickle.loads(pickle.dumps(loop))
    np.testing.assert_array_equal(
        *([each.act(which, observations) for _ in range(5)] for each in (loop, copy))
    )


def test_a_lone_seat_keeps_its_earlier_actions_whatever_form_its_inputs_have():
    loops, ones = [make_loop(make_seats(1)) for _ in range(2)], np.ones((1, 2), np.float32)
    forms = [(np.arange(1), ones), ([0], ones.tolist()), ([-1], np.ones(2)), (np.zeros(1, np.int32), ones)]
    kept = [loops[0].act(*form) for form in forms * fast.DRAWS_AHEAD]
    np.testing.assert_array_equal(kept, [loops[1].act(*forms[0]).copy() for _ in kept])
    with pytest.raises(IndexError, match="names a seat"):
        loops[0].act(np.array([1]), ones)


def test_a_short_decision_does_not_give_way_to_another_thread():
    loop, inputs = make_loop(make_seats(1)), (np.arange(1), np.ones((1, 2), np.float32))
    loop.act(*inputs)
    start, turns, interval = threading.Event(), [], sys.getswitchinterval()
    other = threading.Thread(target=lambda: start.wait() and turns.append("other"))
    sys.setswitchinterval(100)
    try:
        other.start()
        start.set()
        for _ in range(fast.DRAWS_AHEAD - 1):
            sum(range(10_000))  # Time for the other thread to ask for the lock.
            loop.act(*inputs)
        turns.append("loop")
    finally:
        sys.setswitchinterval(interval)
        other.join()
    assert turns == ["loop", "other"]


def test_nobody_need_act():
    assert make_loop(make_seats(0)).act(np.arange(0), np.zeros((0, 2))).shape == (0, 7)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"states": np.zeros((2, 19), np.float32)}, "states must be"),
        ({"vectors": np.zeros((2, 1))}, "vectors must be"),
        ({"memories": np.zeros((2, 4), np.float32)[:, :2]}, "memories must be"),
        ({"own": [3]}, "the seats keep"),
        ({"outcome": [7]}, "out of bounds"),
    ],
)
def test_seats_that_do_not_fit_the_policy_are_refused(change, message):
    with pytest.raises((ValueError, IndexError), match=message):
        make_loop(make_seats(2)._replace(**change)).act(np.arange(2), np.zeros((2, 2)))

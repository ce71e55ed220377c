import numpy as np
import pytest

from playalike.clones import operations as op
from playalike.clones.features import Features

NAN = np.nan
LEVEL, SECOND, NUMBER = op.column(0, 3), op.column(1, 3), op.column(0)


def outputs(operation, *columns):
    frames = np.ascontiguousarray(np.array(columns, np.float32).T)
    return Features([operation]).of_stints(frames, (np.arange(len(frames)), np.array([0, len(frames)])))


@pytest.mark.parametrize(
    ("operation", "columns", "expected"),
    [
        (op.show(LEVEL), [[2, NAN, 7]], [[0, 0, 1], [0, 0, 0], [0, 0, 0]]),
        (op.show(op.previous(NUMBER, 2)), [[4, 5, 6, 7]], [[0], [0], [4], [5]]),
        (op.code(op.previous(LEVEL)), [[0, NAN, 1]], [[0], [1], [0]]),
        (op.show(op.difference(NUMBER, op.previous(NUMBER))), [[4, 7, 5]], [[0], [3], [-2]]),
        (op.show(op.scale(NUMBER, 1, 2)), [[1, -5, NAN]], [[0], [np.arcsinh(-3)], [0]]),
        (op.code(op.bucket(NUMBER, [0, 10])), [[-1, 0, 11, NAN]], [[1], [2], [3], [0]]),
        (op.code(op.lookup(LEVEL, [1, -1, 0])), [[0, 1, 2]], [[2], [0], [1]]),
        (op.code(op.offset(LEVEL, SECOND)), [[0, 2, 1], [2, 1, NAN]], [[2], [2], [0]]),
        (op.code(op.pair(LEVEL, SECOND)), [[2, 0], [1, NAN]], [[8], [0]]),
        (op.show(op.age(LEVEL)), [[0, 0, 0, 1, 1]], [[0], [1], [2], [0], [1]]),
        (op.ramps(NUMBER, [0, 2, 6]), [[1, 3, 9, NAN]], [[0.5, 0], [1, 0.25], [1, 1], [0, 0]]),
        (op.average(NUMBER, 0.5), [[4, NAN, 3]], [[2], [2], [2]]),
        (op.average(LEVEL, 0.5), [[0, 1]], [[0.5, 0, 0], [0.2, 0.4, 0]]),
    ],
)
def test_each_operation(operation, columns, expected):
    np.testing.assert_allclose(outputs(operation, *columns), expected, atol=1e-6)


def test_a_habit_recalls_what_followed_the_same_situation():
    shares = outputs(op.habit(LEVEL, SECOND, 1.0), [NAN, 2, 1], [0, 1, 0])[:, :3]
    np.testing.assert_allclose(shares, [[0, 0, 0], [0, 0, 0], [-1 / 6, -1 / 6, 1 / 3]], atol=1e-6)


def test_a_habit_of_offsets_points_at_the_next_level():
    step = op.offset(LEVEL, op.previous(LEVEL))
    shares = outputs(op.habit(step, op.bucket(LEVEL, []), 1.0, start=LEVEL), [0, 1, 2, 0, 1])
    assert shares[1:, :3].argmax(axis=1).tolist() == [2, 0, 1, 2]
    assert shares[-1, -1] > 0


def test_stepping_and_a_stored_list_give_what_whole_stints_give():
    features = Features(
        [op.habit(LEVEL, op.previous(SECOND), 0.9), op.average(LEVEL, 0.8), op.show(op.age(SECOND))]
    )
    frames = np.random.default_rng(0).integers(3, size=(600, 2)).astype(np.float32)
    by_seat = np.arange(600).reshape(300, 2).T.ravel()
    whole = features.of_stints(frames, (by_seat, np.array([0, 300, 600])))
    stored = Features.from_json(features.to_json())
    memories = stored.blank_memory(2)
    stepped = np.concatenate([stored.run(both, np.arange(2), memories) for both in frames.reshape(300, 2, 2)])
    np.testing.assert_array_equal(stepped, whole)

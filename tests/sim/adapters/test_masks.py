import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import playalike
from playalike.sim.adapters.foreign import ForeignGame
from playalike.sim.adapters.runs import run_of

BOX, THREE = spaces.Box(0, 1, (1,)), spaces.Discrete(3, start=2)


def flags(*values):
    return np.array(values, np.int8)


def actions_played(space, mask, from_step=0):
    """What random play gives an environment with this mask, each action as a flat tuple."""
    given = []

    class Masked(gymnasium.Env):
        observation_space, action_space = spaces.Discrete(1), space

        def reset(self, seed=None, options=None):
            self.steps = -1
            return 0, self._info()

        def step(self, action):
            if self.steps >= from_step:
                given.append(action)
            return 0, 0.0, False, False, self._info()

        def _info(self):
            self.steps += 1
            return {"action_mask": mask} if self.steps >= from_step else {}

    plays = playalike.play(ForeignGame("masked", lambda: run_of(Masked())), ["random"], episodes=2, steps=60)
    assert plays.masks()[-1].any()
    return {choices_in(space, action) for action in given}


def choices_in(space, action):
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
        return sum((choices_in(part, action[key]) for key, part in parts), ())
    return () if isinstance(space, spaces.Box) else tuple(np.ravel(action).tolist())


@pytest.mark.parametrize(
    ("space", "mask"),
    [
        (THREE, flags(0, 1, 1)),
        (THREE, flags(0, 0, 0)),
        (spaces.MultiBinary(3), flags(0, 1, 2)),
        (spaces.MultiBinary([2, 2]), flags([0, 2], [1, 2])),
        (spaces.MultiDiscrete([2, 3], start=[1, -1]), (flags(0, 0), flags(1, 0, 1))),
        (spaces.MultiDiscrete([[2, 3], [2, 2]]), ((flags(0, 1), flags(1, 0, 1)), (flags(1, 1), flags(1, 0)))),
        (spaces.Tuple([THREE, BOX, spaces.Discrete(2)]), (flags(0, 1, 0), None, None)),
        (spaces.Tuple([spaces.Discrete(2)] * 2), (flags(0, 1), flags(1, 1))),
        (
            spaces.Dict(move=THREE, aim=BOX, more=spaces.Tuple([spaces.MultiBinary(2)])),
            {"more": (flags(2, 0),), "aim": None, "move": flags(1, 0, 1)},
        ),
    ],
)
@pytest.mark.parametrize("from_step", [0, 3])
def test_play_gives_just_the_actions_that_gymnasium_samples(space, mask, from_step):
    space.seed(0)
    sampled = {choices_in(space, space.sample(mask=mask)) for _ in range(100)}
    assert actions_played(space, mask, from_step) == sampled


def test_one_flat_mask_may_cover_several_choices():
    assert actions_played(spaces.MultiDiscrete([2, 3]), [False, True, True, False, True]) == {(1, 0), (1, 2)}


@pytest.mark.parametrize(
    ("space", "mask", "words"),
    [
        (THREE, flags(1, 1), "3 flags"),
        (THREE, flags(1, 2, 1), "each 0 or 1"),
        (THREE, "all", "3 flags"),
        (spaces.MultiBinary(3), flags(1, 1), r"shape \(3,\)"),
        (spaces.MultiDiscrete([2, 3]), (flags(1, 1), flags(1, 1)), r"action_mask\[1\].*3 flags"),
        (spaces.Tuple([THREE, THREE]), (flags(1, 1, 1),), "a tuple of 2 masks"),
        (spaces.Dict(move=THREE), {"mvoe": flags(1, 1, 1)}, "the keys move"),
        (spaces.Dict(move=THREE, aim=BOX), {"move": None, "aim": flags(1)}, "a Box cannot be masked"),
    ],
)
def test_a_mask_that_does_not_fit_is_refused(space, mask, words):
    with pytest.raises(playalike.InputError, match=words):
        actions_played(space, mask)

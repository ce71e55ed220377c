import numpy as np
import pytest

from playalike import Agent, Agents, Choice, InputError, Number, Spec

MOVE = Choice("move", ("a", "b", "c"))


class Listener(Agents):
    def act(self, which, observations, masks=None):
        self.observations, self.masks = observations[0], masks
        return np.array([[2, 0.1, 3]], np.float32)

    def outcome(self, which, afters, rewards, others):
        self.others = np.nan_to_num(others[0, :, 0], nan=-1).tolist()


def seated(spec, seat=0):
    listener = Listener()
    return Agent(listener, spec, seat), listener


def test_values_are_the_logs_own():
    controls = (MOVE, Number("aim", -1, 1), Number("bet", 0, 9, whole=True))
    agent, heard = seated(Spec(controls, (Choice("state", ("7", "14")), Choice("alive", (False, True)))))
    assert repr(agent.act({"state": 14, "alive": np.True_})) == "{'move': 'c', 'aim': 0.1, 'bet': 3}"
    assert heard.observations.tolist() == [1, 1]


@pytest.mark.parametrize(
    ("seats", "seat", "others", "expected"),
    [
        ((0, 1), 0, [{"move": "b"}], [1]),
        ((0, 1), 0, [None, {"move": "b"}], [1]),
        ((0, 1), 1, {0: {"move": "b"}}, [1]),
        ((0, 1), 1, {"move": "b"}, [1]),
        ((0, 1), 0, {"bo": {"move": "b"}}, [1]),
        ((0, 1, 2), 1, [{"move": "a"}, {"move": "c"}], [0, 2]),
        ((0, 1, 2), 1, [None, {"move": "b"}, {"move": "c"}], [-1, 2]),
        ((1, 2, 3), 1, {"3": {"move": "b"}}, [-1, 1]),
    ],
)
def test_others_may_be_a_list_or_by_seat(seats, seat, others, expected):
    agent, heard = seated(Spec((MOVE,), seats=seats), seat)
    agent.outcome(others=others)
    assert heard.others == expected


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda agent: agent.act({"X": 1}), "lacks x. Give it as it was logged"),
        (lambda agent: agent.act([1]), "is a dict with the keys x"),
        (lambda agent: agent.act({"x": "far"}), '"x" must be a number'),
        (lambda agent: agent.act({"x": 1}, {"mvoe": ["a"]}), 'Did you mean "move"'),
        (lambda agent: agent.act({"x": 1}, {"move": []}), "None of the legal values"),
        (lambda agent: agent.watch({"x": 1}, {}), "action lacks move"),
        (lambda agent: agent.outcome(reward="lots"), '"reward" must be a number'),
    ],
)
def test_a_wrong_call_names_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call(seated(Spec((MOVE,), (Number("x", 0, 1),)))[0])

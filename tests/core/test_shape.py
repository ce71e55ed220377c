"""Agents take records in the shape in which they were logged."""

import numpy as np
import pytest
from list_logs import ARENA, arena_rows

from playalike import InputError, read
from playalike.core.agent import Agent, Agents
from playalike.core.schema.nested import flatten, unflatten
from playalike.core.spec import Choice, Number, Spec

ROWS = list(arena_rows())


class Parrot(Agents):
    """Does again what it last watched."""

    def watch(self, which, observations, actions):
        self.seen, self.done = observations, actions

    def act(self, which, observations, masks=None):
        self.seen = observations
        return self.done

    def outcome(self, which, afters, rewards, others):
        self.afters, self.others = afters, others


@pytest.fixture(scope="module")
def plays():
    return read(ROWS, **ARENA)


@pytest.mark.parametrize(
    "parts",
    [
        lambda row: (row, row),
        lambda row: (row["state"], row["input"]),
        lambda row: ({"obs": {"state": row["state"]}}, {"act": {"input": row["input"]}}),
        lambda row: (
            {"state.foes.0.hp": None} | flatten(row),
            flatten(row, lambda part: isinstance(part, list)),
        ),
    ],
    ids=["row", "inner", "standard row", "flat"],
)
def test_a_logged_record_is_read_as_the_log_was(plays, parts):
    agent = Agent(parrot := Parrot(), Spec.from_json(plays.spec.to_json()), 0)
    seen, done = np.hstack([plays.array("obs"), plays.listed()]), plays.array("act")
    for index, row in enumerate(ROWS):
        observation, action = parts(row)
        agent.watch(observation, action)
        np.testing.assert_array_equal(parrot.seen[0], seen[index])
        np.testing.assert_array_equal(parrot.done[0], done[index])
        assert agent.act(observation, nested=True) == {"input": row["input"]}


def test_a_spec_with_places_for_a_list_takes_the_list():
    places = tuple(Number(f"foes.{place}.at.0", 0, 9) for place in range(2))
    spec = Spec((Choice("keys.fire", (False, True)),), places)
    for at in ([3, 1], (3, 1), np.array([3, 1])):
        np.testing.assert_array_equal(spec.encode("obs", {"foes": [{"at": at}]}), [3, np.nan])
    agent = Agent(parrot := Parrot(), spec, 0)
    agent.watch({"foes": []}, {"keys": ["fire"]})
    assert parrot.done.tolist() == [[1]]


def test_the_seat_fills_in_the_mark():
    rows = [{"cooks": [{"x": n}, {"x": -n}], "moves": ["up", "down"], "won": {"soups": n}} for n in range(3)]
    spec = read(rows, action="moves.#", observe="cooks.#", after="won").spec
    agent = Agent(parrot := Parrot(), spec, 1)
    agent.watch(rows[2], rows[2])
    agent.outcome(rows[2], others=[rows[2]])
    assert (parrot.seen.tolist(), parrot.afters.tolist(), parrot.others.tolist()) == (
        [[-2, 2]],
        [[2]],
        [[[1]]],
    )
    assert agent.act(rows[0], nested=True) == {"moves": [None, "down"]}


def test_what_the_log_always_had_must_be_there(plays):
    agent = Agent(Parrot(), plays.spec, 0)
    with pytest.raises(InputError, match=r"lacks state\.pos\.y\."):
        agent.act({"pos": {"x": 1, "Y": 2}, "foes": []})
    with pytest.raises(InputError, match=r"lacks state\.foes\."):
        agent.act({"pos": {"x": 1, "y": 2}})


def test_a_misspelt_value_is_refused_and_a_new_one_is_told_once(plays, caplog):
    agent, row = Agent(Parrot(), plays.spec, 0), ROWS[0]
    with pytest.raises(
        InputError, match=r'"arond" is not a value of the control "input.turn" \(around, none\)'
    ):
        agent.watch(row, row["input"] | {"turn": "arond"})
    with pytest.raises(InputError, match='Did you mean "fire"'):
        agent.watch(row, row["input"] | {"keys": ["frie"]})
    caplog.clear()
    for turn in ("spin", "spin", None):
        agent.watch(row, row["input"] | {"turn": turn})
    assert len(caplog.records) == 1


def test_unflatten_undoes_flatten():
    record = {"a": {"b": [1, {"c": 2}], "7": 3}, "d": None}
    assert unflatten(flatten(record)) == record
    assert unflatten({"a": 1, "a.b": 2}) == {"a": 1, "a.b": 2}

"""Lists of things and target controls, between the log form and the array form."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
import pytest

from playalike.core.agent import Agent, Agents, Chances
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.errors import InputError
from playalike.core.plays import Plays
from playalike.core.schema.geometry import Geometry
from playalike.core.schema.nested import flatten_items
from playalike.core.spec import Choice, Items, Number, Spec, Target

FOES = Items("foes", (Choice("kind", ("bat", "imp")), Number("at.0", 0, 9), Number("at.1", 0, 9)), 4, "id")
SPEC = Spec((Target.among("aim", FOES, none=-1),), (Number("x", 0, 9), Number("y", 0, 9)), lists=(FOES,))


def random_foes(random: np.random.Generator) -> list[dict[str, Any]]:
    return [
        {
            "id": int(id_),
            "kind": str(random.choice(["bat", "imp", "new"])),
            "at": random.integers(2, size=2).tolist(),
        }
        for id_ in random.permutation(50)[: random.integers(8)]
    ]


def plays_of(lists: Sequence[list[dict[str, Any]]], aims: Sequence[int], spec: Spec = SPEC) -> Plays:
    keys = {"episode": "e", "step": range(len(aims)), "seat": 0, "player": "p", "kind": "human"}
    foes = [flatten_items(foes) for foes in lists]
    return Plays(pl.DataFrame(keys | {"obs.x": 9.0, "obs.y": 9.0, "obs.foes": foes, "act.aim": aims}), spec)


class Uniform(Agents):
    """Picks the last legal value."""

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        return np.array([[1 if masks is None else np.flatnonzero(masks[0])[-1]]], np.float32)

    def probabilities(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Chances:
        return [(range(5), np.full((1, 5), 0.2))]


def test_a_list_follows_the_other_observations() -> None:
    codes = SPEC.encode("obs", {"x": 1, "foes": [{"kind": "imp", "at": [3, 4]}, {"kind": "bat"}]})
    empty = [0, np.nan, np.nan, np.nan]
    np.testing.assert_array_equal(codes, [1, np.nan, 1, 0, np.nan, np.nan, 1, 1, 3, 4, *empty, *empty])
    assert Spec.from_json(SPEC.to_json()) == SPEC
    with pytest.raises(InputError, match='"foes" must be a list'):
        SPEC.encode("obs", {"foes": 3})


@pytest.mark.parametrize("seed", range(3))
def test_order_and_ids_change_no_encoded_value(seed: int) -> None:
    random = np.random.default_rng(seed)
    lists = [random_foes(random) for _ in range(60)]
    aims = [foes[0]["id"] if 0 < len(foes) <= FOES.slots else -1 for foes in lists]
    shuffled = [
        [foes[at] | {"id": 99 - foes[at]["id"]} for at in random.permutation(len(foes))] for foes in lists
    ]
    plays, other = plays_of(lists, aims), plays_of(shuffled, [aim if aim < 0 else 99 - aim for aim in aims])
    np.testing.assert_array_equal(plays.listed(), other.listed())
    np.testing.assert_array_equal(plays.array("act"), other.array("act"))
    np.testing.assert_array_equal(
        plays.listed(), [SPEC.encode("obs", {"foes": foes})[2:] for foes in shuffled]
    )
    assert ((plays.array("act")[:, 0] > 0) == (np.array(aims) >= 0)).all()
    assert plays.digest() == other.digest() != plays_of(lists[::-1], aims[::-1]).digest()


def test_the_nearest_things_are_kept() -> None:
    spec = replace(SPEC, geometry=Geometry(("obs.x", "obs.y"), listed={"foes": ("at.0", "at.1")}))
    foes = [{"id": x, "kind": "imp", "at": [x, 9]} for x in (9, 1, 6, 8, 2, 7)]
    codes = spec.encode("obs", {"x": 9, "y": 9, "foes": foes})[2:]
    assert codes.reshape(4, 4)[:, 2].tolist() == [6, 7, 8, 9]
    np.testing.assert_array_equal(plays_of([foes], [-1], spec).listed()[0], codes)


def test_an_agent_speaks_in_ids() -> None:
    agent = Agent(Uniform(), SPEC, 0)
    seen = {"x": 0, "y": 0, "foes": [{"id": 7, "kind": "imp"}, {"id": 8, "kind": "bat"}]}
    assert agent.act(seen) == {"aim": 8}
    assert agent.act(seen, {"aim": [7, -1]}) == {"aim": 7}
    assert agent.act(seen | {"foes": []}) == {"aim": -1}
    assert agent.probabilities(seen)["aim"] == pytest.approx({-1: 0.6, 7: 0.2, 8: 0.2})


def test_legal_targets_become_slots() -> None:
    plays = plays_of([[{"id": 7, "kind": "imp"}, {"id": 8, "kind": "bat"}]] * 3, [7, 8, -1])
    legal = pl.Series("legal.aim", [[7], [8, -1], None])
    masks = Plays(plays.table.with_columns(legal), SPEC).masks()
    assert masks is not None
    assert masks.astype(int).tolist() == [[0, 0, 1, 0, 0], [1, 1, 0, 0, 0], [1] * 5]

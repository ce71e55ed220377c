import numpy as np
import pytest

from playalike.bots.blackboard import NO_ORDER, NO_TARGET, Blackboard
from playalike.bots.utility import Order, assign, bell, line, logistic, score_orders

FACTS = np.dtype([("distances", "f8", (3, 2)), ("burning", "?", (2,))])
EVERYONE = np.ones(3, bool)


def distance(blackboard):
    return blackboard.facts["distances"]


def crew(blackboard):
    return blackboard.claims().sum(axis=0)


FIGHT = Order(
    "fight a fire",
    1.0,
    {distance: line((0, 1), (10, 0)), crew: line((0, 1), (1, 0))},
    lambda blackboard: blackboard.facts["burning"],
)
REST = Order("rest", 0.1, {})


@pytest.fixture
def blackboard():
    blackboard = Blackboard(FACTS, units=3, targets=2)
    blackboard.facts["distances"], blackboard.facts["burning"] = [(2, 6), (1, 3), (4, 8)], True
    return blackboard


def duties(blackboard):
    return blackboard.duties[["order", "target"]].tolist()


def test_curves():
    measures = np.array([-9.0, 1, 2, 3, 99])
    assert line((1, 0.2), (3, 1))(measures) == pytest.approx([0.2, 0.2, 0.6, 1, 1])
    assert logistic(2, -1)(measures) == pytest.approx([1, 0.88, 0.5, 0.12, 0], abs=0.01)
    assert bell(2, 1)(measures) == pytest.approx([0, 0.61, 1, 0.61, 0], abs=0.01)
    with pytest.raises(ValueError, match="left to right"):
        line((3, 0), (1, 1))


def test_a_score_is_the_weight_times_the_responses(blackboard):
    order = Order(
        "halved", 2.0, {distance: line((0, 1), (10, 0)), crew: bell(0, 1), lambda _: 3: logistic(3, 1)}
    )
    assert score_orders([order], blackboard)[0, 0] == pytest.approx([0.8, 0.4])


def test_the_best_pair_is_fixed_first_and_the_rest_are_rescored(blackboard):
    assign([FIGHT, REST], blackboard, EVERYONE)
    # Each would choose the first fire, and unit 1 is nearest to both.
    assert duties(blackboard) == [(0, 1), (0, 0), (1, NO_TARGET)]
    assert blackboard.duties["score"] == pytest.approx([0.4, 0.9, 0.1])


def test_units_that_are_not_free_keep_their_duties_and_their_claims(blackboard):
    blackboard.duties[2] = 0, 0, 0.6
    assign([FIGHT, REST], blackboard, np.array([True, True, False]))
    assert duties(blackboard) == [(1, NO_TARGET), (0, 1), (0, 0)]


def test_a_target_that_is_gone_or_a_measure_that_is_unknown_vetoes(blackboard):
    blackboard.facts["burning"][0], blackboard.facts["distances"][1] = False, np.nan
    assign([FIGHT], blackboard, EVERYONE)
    assert duties(blackboard) == [(0, 1), (NO_ORDER, NO_TARGET), (NO_ORDER, NO_TARGET)]

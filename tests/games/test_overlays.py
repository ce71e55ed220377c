"""What a game draws for one player, over the picture that spectators see."""

import numpy as np
import pytest

from playalike.games.elements.picture import at
from playalike.live.browser import sketch_overlay
from playalike.live.hands import Hands
from playalike.sim.match import full_setup
from playalike.sim.registry import find_game


def overlaid(name, seat=0, step=0, length=1):
    """The first state of a match, and the overlay's labels as x, y and text."""
    game = find_game(name)
    (match,) = game.start([full_setup(game, {})], np.zeros(1, int))
    groups = sketch_overlay(Hands(game), match, seat, step, length)
    return match, [shape[1:4] for _, shapes in groups for shape in shapes if shape[0] == "label"]


@pytest.mark.parametrize(
    ("name", "step", "length", "text"),
    [
        ("kitchen", 0, 1200, "3:00"),
        ("kitchen", 340, 400, "0:09"),
        ("kitchen", 400, 400, "0:00"),
        ("rps", 0, 300, "300 rounds"),
        ("rps", 7, 40, "of 40"),
    ],
)
def test_the_length_shown_is_that_of_this_match(name, step, length, text):
    assert [label[2] for label in overlaid(name, 0, step, length)[1]] == [text]


@pytest.mark.parametrize("seat", range(4))
def test_a_player_s_own_wizard_is_marked(seat):
    match, (*_, (x, y, text)) = overlaid("elements", seat)
    feet = at(*match["wizards"][seat][["x", "y"]].tolist())
    assert (text, x, y < feet.imag) == ("YOU", pytest.approx(feet.real, abs=0.1), True)

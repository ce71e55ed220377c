import json

import polars as pl
import pytest
from tiny_game import TicTacToe

from playalike.core.errors import InputError
from playalike.shapes import Box, Disc, Picture
from playalike.sim.film import film
from playalike.sim.match import Match, play

GAME = TicTacToe()


@pytest.fixture(scope="module")
def plays():
    players = [GAME.bots()["random"]] * 2
    return play(GAME, [Match(f"match {seed}", players, {}, seed) for seed in range(4)])


def squares(made, frame):
    labels = (made["shapes"][place] for place in frame)
    return {("abc"[int(x)] + "123"[int(y)], text) for _, x, y, text, *_ in labels}


@pytest.mark.parametrize("episode", ["match 0", "match 3"])
def test_each_frame_shows_the_moves_made_until_then(plays, episode):
    rows = plays.table.filter(pl.col("episode") == episode).select("act.square", "seat").rows()
    moves = [(square, "XO"[seat]) for square, seat in rows]
    made = film(GAME, plays, episode, range(100))
    assert [squares(made, frame) for frame in made["frames"]] == [
        set(moves[:n]) for n in range(len(moves) + 1)
    ]
    assert len(made["shapes"]) == len(moves)


def test_steps_can_be_skipped_and_the_end_is_never_missed(plays):
    def sizes(steps):
        return [len(frame) for frame in film(GAME, plays, "match 1", steps)["frames"]]

    length = plays.table.filter(pl.col("episode") == "match 1").height
    assert sizes(range(1, 5, 2)) == [1, 3]
    assert sizes(range(2, 100, 20)) == [2, length]
    assert sizes(range(50, 100)) == [length]


def test_numbers_are_rounded_to_plain_json(plays):
    class Drawn(TicTacToe):
        def picture(self, match):
            return Picture(1, 2 / 3, (Box(0, 0, 1 / 3, 1, "red"), Disc(match["turn"], 0, 1e-5 / 3, "blue")))

    made = film(Drawn(), plays, "match 1", range(1))
    assert json.loads(json.dumps(made)) == made
    assert made["height"] == 0.6667
    assert made["shapes"] == [["box", 0, 0, 0.3333, 1, "red", 0], ["disc", 1, 0, 3.333e-6, "blue"]]


def test_an_unknown_episode_is_named(plays):
    with pytest.raises(InputError, match="match 9"):
        film(GAME, plays, "match 9", range(3))

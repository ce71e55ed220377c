from dataclasses import replace

import polars as pl
from tiny_game import TicTacToe

from playalike.clones.replays import FRAMES, SECONDS, replays
from playalike.games.kitchen import Kitchen
from playalike.games.kitchen.layouts import LAYOUTS
from playalike.sim.match import Match, play


def three_logs(game, seatings, setups, length=None):
    """The same matches, with other luck each time."""
    bot = game.bots()["random"]
    matches = [
        Match(f"m{number}", [replace(bot, name=name) for name in names], setup, number, length)
        for number, (names, setup) in enumerate(zip(seatings, setups, strict=True))
    ]
    return [play(game, matches, seed) for seed in range(3)]


def test_set_ups_and_players_vary_whatever_the_clones_did():
    game, layouts = Kitchen(), [LAYOUTS[place] for place in (0, 0, 1, 1, 2)]
    person, plain, tuned = three_logs(
        game, ["ab", "cd", "ab", "cd", "ab"], [{"layout": x} for x in layouts], 200
    )
    found = replays(game, person, plain, tuned)
    assert [(one["episode"], one["setup"], one["players"]) for one in found] == [
        ("m0", LAYOUTS[0], ["a", "b"]),
        ("m3", LAYOUTS[1], ["c", "d"]),
        ("m4", LAYOUTS[2], ["a", "b"]),
    ]
    for one, swapped in zip(found, replays(game, person, tuned, plain), strict=True):
        assert one["first_step"] == 20
        assert [len(film["frames"]) for film in one["films"].values()] == [FRAMES] * 3
        assert one["films"]["plain"] == swapped["films"]["tuned"] != one["films"]["tuned"]


def test_a_fast_game_skips_steps():
    game = Kitchen()
    game.tick_seconds = 1 / 30
    (one,) = replays(game, *three_logs(game, ["ab"], [{"layout": LAYOUTS[0]}], 700))
    for film in one["films"].values():
        assert len(film["frames"]) * film["stride"] * film["tick_seconds"] == SECONDS


def test_short_matches_are_shown_whole_though_they_end_at_different_steps():
    game = TicTacToe()
    logs = three_logs(game, ["ab"] * 5, [{}] * 5)
    found = replays(game, *logs)
    assert [(one["episode"], one["first_step"]) for one in found] == [("m0", 0), ("m1", 0), ("m2", 0)]
    lengths = [[len(film["frames"]) - 1 for film in one["films"].values()] for one in found]
    assert lengths == [[(log.table["episode"] == one["episode"]).sum() for log in logs] for one in found]
    assert any(len(set(three)) > 1 for three in lengths)


def test_only_matches_in_all_three_logs_are_shown():
    game = TicTacToe()
    person, plain, tuned = three_logs(game, ["ab"] * 3, [{}] * 3)
    plain, episode = plain.filter(pl.col("episode") != "m0"), pl.col("episode")
    assert [one["episode"] for one in replays(game, person, plain, tuned.filter(episode != "m2"))] == ["m1"]
    assert replays(game, person, plain, tuned.filter(episode == "m0")) == []

"""The judge, on a log whose control picks a listed thing."""

from list_logs import ARENA, arena_rows

import playalike


def crowd(name, seed, offset):
    rows = list(arena_rows(episodes=12, seed=seed))
    for row in rows:
        row["player"] = row["episode"] = name + row["episode"]
        row["state"]["foes"] = [foe | {"id": foe["id"] + offset} for foe in row["state"]["foes"]]
        row["input"]["aim"] = row["input"]["aim"] and row["input"]["aim"] + offset
    return playalike.read(rows, **ARENA)


def test_other_ids_do_not_give_the_same_play_away():
    verdict = playalike.judge_bots(crowd("bot", 1, 10_000), against=crowd("person", 0, 0), window=20)
    assert verdict["likeness"]["score"]["value"] > 0.5

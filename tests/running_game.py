"""A tiny game that speaks the tick protocol. Run as a program, it connects to PLAYALIKE_ADDRESS."""

import json
import os
import random
import sys
from itertools import count

from websockets.sync.client import connect

STEPS, PLAYERS = 40, {"keen": 0.9, "idle": 0.6}
DOORS = ("left", "right")


def observe(dice):
    return {"lamp": dice.choice(DOORS), "noise": dice.random()}


def record(matches=30):
    """Players mostly take the door under the lamp, which pays a point."""
    dice = random.Random(0)
    for player, care in PLAYERS.items():
        for match in range(matches):
            for step in range(STEPS):
                seen = observe(dice)
                door = seen["lamp"] if dice.random() < care else dice.choice(DOORS)
                keys = {"episode": f"{player}{match}", "step": step, "player": player, "kind": "simulated"}
                yield keys | {"obs": seen, "act": {"door": door}, "reward": float(door == seen["lamp"])}


def play(address, pay=1.0, most=None):
    """Gives each match's player and score."""
    dice, scores = random.Random(1), []
    with connect(address, proxy=None) as line:

        def ask(**message):
            line.send(json.dumps(message | {"match": "m"}))
            reply = json.loads(line.recv())
            assert reply["type"] != "error", reply
            return reply

        for _ in count():
            (player,), rewards = ask(type="open", game="doors")["players"], [0.0]
            for step in range(STEPS):
                seen = observe(dice)
                reply = ask(type="tick", step=step, seats=[{"observation": seen, "reward": rewards[-1]}])
                rewards.append(pay * (reply["seats"][0]["action"]["door"] == seen["lamp"]))
                if len(scores) == most:
                    return scores
            scores.append((player, sum(rewards)))
            if not ask(type="close", seats=[{"reward": rewards[-1]}])["more"]:
                return scores
    return scores


if __name__ == "__main__":
    play(os.environ["PLAYALIKE_ADDRESS"], float(sys.argv[1]), *map(int, sys.argv[2:]))
    sys.exit("Out of cheese." if sys.argv[2:] else 0)

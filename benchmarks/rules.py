"""How fast the rules step on one core, beside the `overcooked` package."""

import json
import subprocess
import time
from pathlib import Path

import numpy as np

import playalike
from benchmarks.common import Table
from benchmarks.peers import python_of
from playalike.games.kitchen.layouts import GRIDS
from playalike.sim.registry import find_game
from playalike.sim.replay import scripts

PLAYERS = {
    "boxing": "simulated",
    "dodgeball": "simulated",
    "elements": "simulated",
    "fighter": "simulated",
    "kitchen": "cook",
    "rps": "random",
    "tactics": "simulated",
}
RECORDED, COPIES, STEPS, RUNS = 16, 16, 600, 5
LEAST_RATE, LEAST_LEAD = 200_000, 100
LAYOUT = "cramped_room"


def recorded(name: str) -> playalike.Plays:
    seats, setup = len(find_game(name).spec.seats), {"layout": LAYOUT} if name == "kitchen" else {}
    return playalike.play(name, [PLAYERS[name]] * seats, episodes=RECORDED, steps=STEPS, setup=setup)


def rate(plays: playalike.Plays, copies: int, matches: int = RECORDED, observing: bool = False) -> float:
    """Match-ticks a second, on recorded inputs. A match that is over does not count."""
    game = find_game(str(plays.game))
    (script,) = scripts(game, plays)
    actions = [np.tile(script.actions(step)[:matches], (copies, 1, 1)) for step in range(max(script.lengths))]
    actions, seconds = actions[: max(script.lengths[:matches])], []
    for _ in range(RUNS):
        state, start = np.tile(script.start()[:matches], copies), time.perf_counter()
        for inputs in actions:
            if observing:
                game.observe(state)
            game.step(state, inputs)
        seconds.append(time.perf_counter() - start)
    return copies * sum(script.lengths[:matches]) / float(np.median(seconds))


def peer_rate(plays: playalike.Plays) -> float:
    """The same inputs through the package, which needs an environment of its own."""
    python = python_of("overcooked")
    moves = plays.table["act.move"].to_numpy().reshape(RECORDED, STEPS, 2).tolist()
    asked = json.dumps({"grid": GRIDS[LAYOUT], "matches": moves})
    script = Path(__file__).with_name("rules_peer.py")
    answer = subprocess.run([python, script], input=asked, text=True, check=True, capture_output=True)
    seconds, soups = json.loads(answer.stdout.splitlines()[-1])
    if soups != plays.table.filter(seat=0)["reward"].sum():
        raise AssertionError(
            f"The package served {soups} soups from the same inputs, so it played another game."
        )
    return RECORDED * STEPS / seconds


def run() -> Table:
    table = Table(
        ("game", f"{RECORDED * COPIES} matches at once", "with observations", "one match", "target")
    )
    for name in PLAYERS:
        plays = recorded(name)
        rates = rate(plays, COPIES), rate(plays, COPIES, observing=True), rate(plays, 1, matches=1)
        table.add(f"`{name}`", *(f"{float(f'{each:.2g}'):,.0f}" for each in rates), f"{LEAST_RATE:,}")
        table.require(rates[0] >= LEAST_RATE, f"{name}'s rules")
        if name == "kitchen":
            theirs = peer_rate(plays)
            lead = f"`kitchen` {LEAST_LEAD} times as fast; it is {rates[0] / theirs:,.0f}"
            table.add("the `overcooked` package, 0.2.1", "", "", f"{round(theirs, -2):,.0f}", lead)
            table.require(rates[0] >= LEAST_LEAD * theirs, "kitchen against the overcooked package")
    return table

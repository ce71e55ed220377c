"""Recorded playthroughs catch any change of rules.

After a deliberate change, raise the game's version and run this with PLAYALIKE_RECORD=1.
"""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from playalike.sim.conformance import check_game
from playalike.sim.registry import find_game

FOLDER = Path(__file__).parent / "playthroughs"
STATES = {
    "kitchen": lambda match: match["cooks"][["cell", "facing", "held"]].tolist(),
    "rps": lambda match: match["points"].tolist(),
}


def transcript(game, script):
    """From lines that are a set-up or start with two moves, to those lines with all that follows."""
    for line in script:
        if line.startswith("{"):
            state = game.start([json.loads(line)], np.zeros(1, int))
            yield line
            continue
        moves = line.split()[:2]
        outcome = game.step(state, np.array([[game.spec.encode("act", {"move": move}) for move in moves]]))
        parts = [*(f"{move:8}" for move in moves), STATES[game.name](state[0])]
        parts += [value for codes in outcome.afters[0] for value in game.spec.decode("after", codes).values()]
        parts += [outcome.rewards[0].tolist()] if outcome.rewards.any() else []
        for _, number, kind, seat, cause in outcome.events.tolist():
            parts.append(f"#{number}:{game.event_kinds[kind]}(seat={seat},cause={cause})")
        yield " ".join(map(str, parts))


@pytest.mark.parametrize("name", STATES)
def test_the_rules_have_not_changed(name):
    path = FOLDER / f"{name}.txt"
    recorded = path.read_text().splitlines()
    played = list(transcript(find_game(name), recorded))
    if os.environ.get("PLAYALIKE_RECORD"):
        path.write_text("\n".join(played) + "\n")
        recorded = played
    assert played == recorded


@pytest.mark.parametrize("name", STATES)
def test_the_game_conforms(name):
    assert check_game(name, steps=150) is None

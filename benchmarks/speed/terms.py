"""What both sides are held to. Like `laps` and `chase_rules`, it needs nothing that a peer lacks."""

import random

INPUTS, WIDTH, BATCH, EPOCHS = 128, 128, 256, 4
MATCHES, HELD_OUT_MATCHES, PLAYERS = 256, 16, 16
CROWD = 10_000
LAPS = 3
CALLS = 1024
"""Single actions in a lap."""
EXAMPLES = "examples.npz"
"""For the peers: the inputs that our features make of the log, and the actions, with some held out."""

GAIL_STEPS, ROUNDS_A_LAP = 1_000_000, 4
GAIL_TERMS = "gail.json"
"""For the peer: the update settings that our tuner takes for a run of so many steps."""

SIMULATIONS, EXPLORATION = 10_000, 1.4
DUELS, DUEL_SIMULATIONS = 10, 1000
COLUMNS = 7


def openings() -> list[list[int]]:
    """The Connect Four positions to search. In six moves nobody can have won, and no column overflows."""
    chance = random.Random(0)
    return [chance.choices(range(COLUMNS), k=moves) for moves in range(7)]

"""What both sides are held to. Like `laps` and `chase_rules`, it needs nothing that a peer lacks."""

import random

INPUTS, WIDTH, BATCH, EPOCHS = 128, 128, 256, 4
MATCHES, HELD_OUT_MATCHES, PLAYERS = 256, 16, 16
CROWD = 10_000
LAPS, SHORT_LAPS = 3, 7
"""Those that count. A peer's lap of cloning is an epoch, so with its first it trains as long as we do."""
CALLS = 1024
"""Single actions in a lap."""
EXAMPLES = "examples.npz"
"""For the peers: the inputs that our features make of the log, and the actions, with some held out."""

GAIL_STEPS, ROUNDS_A_LAP, TRIAL_MATCHES = 1_000_000, 4, 64
MANY_MATCHES, FEW_MATCHES = 512, 8
"""That the peer plays side by side: more than we do, and as many as its own scripts do by default."""
GAIL_TERMS = "gail.json"
"""For the peer: the update settings that our tuner takes for a run of so many steps."""

SIMULATIONS, EXPLORATION = 10_000, 1.4
DUELS, DUEL_SIMULATIONS = 10, 1000
COLUMNS = 7


def openings() -> list[list[int]]:
    """The Connect Four positions to search. In six moves nobody can have won, and no column overflows."""
    chance = random.Random(0)
    return [chance.choices(range(COLUMNS), k=moves) for moves in range(7)]

"""Our side of each race. Each work imports only what it needs, since its start is timed too.

`python -m benchmarks.speed.ours WORK [FOLDER]` prints a few laps. It keeps the workload in the folder.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

from benchmarks.speed import terms
from benchmarks.speed.ceilings import cloning_ceiling, gail_ceiling
from benchmarks.speed.laps import Lap, pin

TICKS = 10
"""Of the whole crowd, in a lap."""


def cloning(folder: Path) -> Iterator[Lap]:
    from benchmarks.speed import workload

    taught, held = workload.dataset(), workload.dataset(held_out=True)
    plan = workload.plain_plan(taught)
    tests, actions = workload.examples(held, plan.architecture.features)
    while True:
        with Lap() as lap:
            model = workload.cloned(taught, plan)
        lap.count = len(taught) * model.details["epochs"]
        players = model.indices(held.plays.table["player"])
        lap.check = float((model.distribution(tests, players, None).marginals().argmax(1) == actions).mean())
        yield lap


def action(folder: Path) -> Iterator[Lap]:
    import numpy as np

    import playalike
    from benchmarks.speed import workload
    from playalike.clones.fast import TIERS

    player, plays = playalike.load(folder / workload.CLONES)["0"], workload.dataset(held_out=True).plays
    agents, which = player.policy.agents([playalike.Seat(player.name)]), np.zeros(1, np.int64)
    observations = list(plays.array("obs")[: terms.CALLS, None])
    TIERS.load()  # Or the first laps could be of the plain path.
    while True:
        with Lap(count=terms.CALLS) as lap:
            drawn = [agents.act(which, observation) for observation in observations]
        lap.check = float((np.vstack(drawn) == plays.array("act")[: terms.CALLS]).mean())
        yield lap


def crowd(folder: Path) -> Iterator[Lap]:
    import numpy as np

    import playalike
    from benchmarks.speed import workload
    from playalike.clones.fast import TIERS

    clones, plays = playalike.load(folder / workload.CROWD), workload.dataset().plays
    agents, which = clones.model.agents([playalike.Seat(name) for name in clones]), np.arange(terms.CROWD)
    observations, actions = plays.array("obs"), plays.array("act")
    rows = [3 * which + tick for tick in range(TICKS)]
    seen = [observations[some] for some in rows]
    TIERS.load()
    while True:
        with Lap(count=TICKS) as lap:
            drawn = [agents.act(which, each) for each in seen]
        lap.check = float((np.array(drawn) == actions[rows]).mean())
        yield lap


def gail(folder: Path) -> Iterator[Lap]:
    """From random weights and with no reward but the discriminator's, so that what it learns is by GAIL."""
    import playalike
    from benchmarks.speed import workload
    from benchmarks.speed.chase import Chase, played
    from playalike.tuning.settings import TuningSettings
    from playalike.tuning.tuner import Tuner

    settings = TuningSettings(steps=terms.GAIL_STEPS, scratch=True, game_reward=0.0, rehearsal=0.0, tie=0.0)
    tuner = Tuner.in_game(Chase(), workload.dataset(), playalike.load(folder / workload.CLONES), settings)
    rounds = tuner.learn()
    for number in count():
        before = tuner.record.steps
        with Lap() as lap:
            list(islice(rounds, terms.ROUNDS_A_LAP if number else 1))
        lap.count = tuner.record.steps - before
        lap.check = float(played(terms.TRIAL_MATCHES, 2, tuner.model()).rewards().sum()) / terms.TRIAL_MATCHES
        yield lap


def search(folder: Path) -> Iterator[Lap]:
    import numpy as np

    from benchmarks.speed.connect_four import CONNECT_FOUR, ROWS
    from playalike.bots.search import Settings, search

    # Ours is a share of the gap between a loss and a win, which is 2.
    settings, rng = Settings(exploration=terms.EXPLORATION / 2, solves=False), np.random.default_rng(0)

    def position(moves: list[int]) -> np.void:
        state = np.zeros(1, CONNECT_FOUR.state)[0]
        for move in moves:
            CONNECT_FOUR.play(None, state, move, None)
        return state

    def beats_random(side: int, seed: int) -> bool:
        state = position([])
        while state["result"] == 0 and len(free := np.flatnonzero(state["heights"] < ROWS)):
            if state["stones"] % 2 == side:
                move = search(CONNECT_FOUR, state, terms.DUEL_SIMULATIONS, settings, seed=seed).line[0]
            else:
                move = int(rng.choice(free))
            CONNECT_FOUR.play(None, state, move, None)
        return bool(state["result"] == 1 - 2 * side)

    positions = [position(moves) for moves in terms.openings()]
    for seed in count():
        with Lap() as lap:
            for state in positions:
                lap.count += search(CONNECT_FOUR, state, terms.SIMULATIONS, settings, seed=seed).iterations
        lap.check = sum(beats_random(duel % 2, duel) for duel in range(terms.DUELS)) / terms.DUELS
        yield lap


def usage(folder: Path) -> Iterator[Lap]:
    while True:
        with Lap(count=1) as lap:
            shown = subprocess.run(
                [sys.executable, "-m", "playalike", "--help"], capture_output=True, check=True
            )
        lap.check = b"clone" in shown.stdout
        yield lap


WORKS = {
    work.__name__: work
    for work in (cloning, cloning_ceiling, action, crowd, gail, gail_ceiling, search, usage)
}


def _alone(work: str, folder: Path) -> None:
    pin()
    if not (folder / terms.GAIL_TERMS).exists():
        from benchmarks.speed.workload import prepare

        prepare(folder)
    for lap in islice(WORKS[work](folder), 1 + terms.LAPS):
        rates = (
            f"{lap.count / time:,.1f} a second ({1e6 * time / lap.count:,.2f} µs each)"
            for time in (lap.seconds, lap.cpu_seconds)
        )
        print("{} by the clock, {} of processor time;".format(*rates), f"check {lap.check:.3f}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3) or sys.argv[1] not in WORKS:
        sys.exit(f"Name one of {', '.join(WORKS)}, and if you like a folder to keep the workload in.")
    with tempfile.TemporaryDirectory() as scratch:
        _alone(sys.argv[1], Path(sys.argv[2] if sys.argv[2:] else scratch))

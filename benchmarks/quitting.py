"""Whether it pays to quit: simulated boxers, in person and through each kind of stand-in."""

import tempfile
from contextlib import closing, nullcontext
from pathlib import Path
from unittest import mock

import numpy as np

import playalike
from benchmarks.common import Table, format_figure
from playalike.live.manager import MatchManager
from playalike.live.takeover import fairness
from playalike.sim.recording import Turn
from playalike.sim.registry import find_game
from playalike.stats.intervals import Figure

GAME, RIVAL, MATCHES = find_game("boxing"), "state-machine", 4
NAMES = sorted((f"simulated:{number}" for number in range(12)), key=GAME.population().skill)
_CLEAR_STAND_INS = (
    "UPDATE players SET record = json_set(record, '$.stand_in_decisions', 0, '$.stand_in_reward', 0)"
)


def bout(manager: MatchManager, name: str, seed: int, is_present: bool) -> tuple[float, int]:
    """The player's net damage, and the steps that it took."""
    spec, state = GAME.spec, GAME.start([{}], np.array([seed]))
    own, rival = playalike.Player(name, GAME.population()).agent(seed), GAME.bots()[RIVAL].agent(seed, 1)
    opening = {"type": "open", "match": "m", "game": GAME.name, "players": [name, RIVAL]}
    manager.handle(opening | {"kinds": ["simulated", "bot"]}, manager)
    step, total, reward = 0, 0.0, None
    while (turn := Turn.of(GAME, state, step, GAME.to_move(state))).moving.any():
        seen = [spec.decode("obs", codes) for codes in turn.observations[0]]
        seats = [
            {"observation": seen[0], "reward": reward},
            {"observation": seen[1], "action": rival.act(seen[1])},
        ]
        seats[0]["action"] = own.act(seen[0]) if is_present else None
        stood_in = manager.handle({"type": "tick", "match": "m", "step": step, "seats": seats}, manager)[
            "seats"
        ][0]
        actions = [spec.encode("act", seat["action"]) for seat in (stood_in or seats[0], seats[1])]
        reward = float(GAME.step(state, np.array([actions])).rewards[0, 0])
        step, total = step + 1, total + reward
    manager.handle({"type": "close", "match": "m", "seats": [{"reward": reward}, None]}, manager)
    return total, step


def rates(manager: MatchManager, seed: int, is_present: bool) -> np.ndarray:
    """Each player's net damage a minute."""
    results = np.array(
        [[bout(manager, name, seed + n, is_present) for n in range(MATCHES)] for name in NAMES]
    )
    return results[..., 0].sum(axis=1) / results[..., 1].sum(axis=1) * 60 / GAME.tick_seconds


def mean(values: np.ndarray) -> str:
    low, high = np.quantile(
        np.random.default_rng(0).choice(values, (2000, len(values))).mean(axis=1), (0.025, 0.975)
    )
    return format_figure(Figure(value=values.mean(), low=low, high=high), "+.0f")


def run() -> Table:
    table = Table(("gain from quitting", "all twelve", "the six weakest", "players who gain"))
    with tempfile.TemporaryDirectory() as folder, closing(MatchManager(Path(folder))) as manager:
        in_person = rates(manager, 0, is_present=True)
        manager.trainer.wait(600)
        manager.trainer.close()
        game_state = manager.host.roster.find_game(GAME.name, manager.store.game(GAME.name)[1], None)
        player_states = [manager.host.roster.find_player(GAME.name, name, 0) for name in NAMES]
        for label in ("their clone", "the population's clone", "the stock bot"):
            for is_held in (False, True):
                with manager.store.changing() as db:
                    db.execute(_CLEAR_STAND_INS)
                with nullcontext() if is_held else mock.patch.object(fairness, "MOST_HESITATION", 0):
                    gains = rates(manager, 100, is_present=False) - in_person
                table.add(
                    label + ", unchecked" * (not is_held),
                    mean(gains),
                    mean(gains[:6]),
                    f"{(gains > 0).sum()} of 12",
                )
                table.require(not is_held or gains[:6].mean() <= 0, f"quitting does not pay, with {label}")
            game_state.population = game_state.population if label == "their clone" else None
            for player_state in player_states:
                player_state.clone = None
    return table

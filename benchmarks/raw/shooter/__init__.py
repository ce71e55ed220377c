"""Clones of simulated players in a real engine's shooter, from the nested records that it logs."""

import json
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path

import numpy as np

import playalike
from benchmarks.raw.cache import cached_figures, cached_file, digest
from benchmarks.raw.shooter import arena, players
from benchmarks.raw.shooter.arena import Controller, Record
from benchmarks.raw.shooter.builds import BUILDS, Build, Changed, read_action

MAP = Path(__file__).with_name("map.toml")
MATCHES = 6
"""For each player."""
VERSION = digest(arena.__file__, players.__file__)


def log_file() -> Path:
    def record(path: Path) -> None:
        with path.open("w", encoding="utf-8") as file:
            for player, number, ticks in _matches(_simulated, 0, MATCHES):
                for tick, row in enumerate(ticks):
                    keys = {
                        "match": f"{player}-{number}",
                        "tick": tick,
                        "t": round(tick / arena.TICK_RATE, 3),
                    }
                    print(json.dumps(keys | {"player": player, "kind": "simulated"} | row), file=file)

    return cached_file(f"shooter-{VERSION}.jsonl", record)


@cache
def log() -> playalike.Plays:
    return playalike.read(log_file(), map=MAP)


def referee(
    clones: Mapping[str, playalike.Player], seed: int, matches: int = MATCHES, build: Build = BUILDS["same"]
) -> dict[str, float]:
    """`kills`, and the `mouse`'s mean absolute second difference, each against the players'.

    Both sides play the same fresh seeds, `matches` for each player. Only the clones have the `build`.
    """

    def seat(player: str, match_seed: int) -> Controller:
        return Changed(_Clone(clones[player].agent(match_seed)), build)

    theirs = cached_figures(
        f"shooter-{VERSION}-players-{seed}-{matches}", lambda: _measure(_simulated, seed, matches)
    )
    own = _measure(seat, seed, matches)
    ratios = {name: own[name] / theirs[name] for name in own}
    return ratios | {"kills_a_match": own["kills"], "second_difference": own["mouse"]}


class _Clone(Controller):
    def __init__(self, agent: playalike.Agent) -> None:
        self._agent = agent

    def decide(self, state: Record) -> Record:
        return read_action(self._agent.act(state))

    def outcome(self, kills: int) -> None:
        self._agent.outcome(reward=kills)


def _simulated(player: str, seed: int) -> Controller:
    return players.SimulatedPlayer(players.PLAYERS[player], seed)


def _measure(seat: Callable[[str, int], Controller], seed: int, matches: int) -> dict[str, float]:
    kills, jerks = [], []
    # The log's series is 0.
    for _, _, ticks in _matches(seat, seed + 1, matches):
        kills.append(sum(row["kill"] for row in ticks))
        jerks.append(np.diff([row["input"]["mouse_dx"] for row in ticks], 2))
    return {"kills": float(np.mean(kills)), "mouse": float(np.abs(np.concatenate(jerks)).mean())}


def _matches(
    seat: Callable[[str, int], Controller], series: int, matches: int
) -> Iterator[tuple[str, int, list[Record]]]:
    with arena.open_engine() as engine:
        for index, player in enumerate(players.PLAYERS):
            for number in range(matches):
                seed = int(np.random.default_rng([series, index, number]).integers(2**31))
                yield player, number, list(arena.play_match(engine, seat(player, seed), seed))

"""`imitation`'s behaviour cloning of a log, played in NumPy so that our referees can seat it."""

import hashlib
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import log_softmax

from benchmarks.peers import python_of
from benchmarks.raw.cache import cached_file
from playalike import Agents, Choice, Number, Player, Plays, Policy, Seat

TRAINER = Path(__file__).with_name("by_imitation.py")
MOST_CLASSES = 128
PRESENT = Number("present", 0, 1)


class Imitation(Policy):
    """It sees the observation, the set-up and who is playing: choices one-hot, and numbers standardised.

    It has one space for all controls, so a number is a choice too, among its values or their quantiles.
    """

    def __init__(self, plays: Plays, name: str, seed: int) -> None:
        self.spec = spec = plays.spec
        self._players = Choice("player", tuple(plays.players))
        slots = [field for items in spec.lists for field in (PRESENT, *items.fields) * items.slots]
        fields = (*spec.observations, *slots, *spec.setups, self._players)
        self._is_number = np.array([isinstance(field, Number) for field in fields])
        categories = [
            (column, code)
            for column, field in enumerate(fields)
            if isinstance(field, Choice)
            for code in range(len(field.values))
        ]
        self._columns, self._codes = np.array(categories).T
        numbers = np.ma.masked_invalid(self._inputs(plays)[:, self._is_number].astype(float))
        self._means, self._spreads = numbers.mean(axis=0).filled(0), numbers.std(axis=0).filled(0) + 1e-6
        self._classes = [_classes(column) for column in plays.array("act").T]

        features, actions = self._examples(plays)
        sizes = np.array([len(values) for values in self._classes])
        content = b"".join(array.tobytes() for array in (features, actions, sizes)) + TRAINER.read_bytes()
        self.key = f"imitation-{name}-{seed}-{hashlib.sha256(content).hexdigest()[:8]}"
        saved = np.load(
            cached_file(
                f"{self.key}.npz",
                lambda path: _train(path, seed, features=features, actions=actions, sizes=sizes),
            )
        )
        self._layers = [(saved[f"arr_{2 * layer}"], saved[f"arr_{2 * layer + 1}"]) for layer in range(3)]
        own = self._log_likelihoods(features[saved["rows"]], actions[saved["rows"]])
        np.testing.assert_allclose(own, saved["log_likelihoods"], atol=1e-3)

    def clones(self) -> dict[str, Player]:
        return {name: Player(name, self) for name in self._players.values}

    def agents(self, seats: Sequence[Seat], seed: int = 0) -> Agents:
        fixed = [
            [*self.spec.encode("setup", seat.setup), self._players.encode(seat.player)] for seat in seats
        ]
        return _Agents(self, np.array(fixed, np.float32), np.random.default_rng(seed))

    def draw(self, inputs: np.ndarray, random: np.random.Generator) -> np.ndarray:
        chances = self._log_chances(self._features(inputs))
        drawn = [(logs + random.gumbel(size=logs.shape)).argmax(axis=1) for logs in chances]
        return np.column_stack([values[picks] for values, picks in zip(self._classes, drawn, strict=True)])

    def log_loss(self, plays: Plays) -> float:
        return float(-self._log_likelihoods(*self._examples(plays)).mean())

    def _inputs(self, plays: Plays) -> np.ndarray:
        players = np.array([self._players.encode(name) for name in plays.players])[plays.player_index]
        return np.column_stack([plays.array("obs"), plays.listed(), plays.array("setup"), players])

    def _examples(self, plays: Plays) -> tuple[np.ndarray, np.ndarray]:
        nearest = [
            np.searchsorted((values[1:] + values[:-1]) / 2, column)
            for values, column in zip(self._classes, plays.array("act").T, strict=True)
        ]
        return self._features(self._inputs(plays)), np.column_stack(nearest)

    def _features(self, inputs: np.ndarray) -> np.ndarray:
        numbers = np.nan_to_num((inputs[:, self._is_number] - self._means) / self._spreads)
        return np.hstack([numbers, inputs[:, self._columns] == self._codes], dtype=np.float32)

    def _log_chances(self, features: np.ndarray) -> list[np.ndarray]:
        *hidden, (weights, bias) = self._layers
        for matrix, offset in hidden:
            features = np.tanh(features @ matrix + offset)
        ends = np.cumsum([len(values) for values in self._classes])
        return [
            log_softmax(logits, axis=1) for logits in np.split(features @ weights + bias, ends[:-1], axis=1)
        ]

    def _log_likelihoods(self, features: np.ndarray, actions: np.ndarray) -> np.ndarray:
        rows = np.arange(len(features))
        return sum(
            logs[rows, done] for logs, done in zip(self._log_chances(features), actions.T, strict=True)
        )


class _Agents(Agents):
    def __init__(self, policy: Imitation, fixed: np.ndarray, random: np.random.Generator) -> None:
        self._policy, self._fixed, self._random = policy, fixed, random

    def act(self, which: np.ndarray, observations: np.ndarray, masks: np.ndarray | None = None) -> np.ndarray:
        return self._policy.draw(np.hstack([observations, self._fixed[which]]), self._random)


def tail_log_loss(plays: Plays, name: str, seed: int) -> float:
    """On the last fifth of each player's decisions in each episode, having learnt from the rest."""
    is_early = (pl.int_range(pl.len()) < 0.8 * pl.len()).over("episode", "player")
    return Imitation(plays.filter(is_early), name, seed).log_loss(plays.filter(~is_early))


def _classes(codes: np.ndarray) -> np.ndarray:
    if len(values := np.unique(codes)) <= MOST_CLASSES:
        return values
    return np.unique(np.quantile(codes, (np.arange(MOST_CLASSES) + 0.5) / MOST_CLASSES, method="nearest"))


def _train(weights: Path, seed: int, **examples: np.ndarray) -> None:
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder) / "examples.npz", **examples)
        # -P keeps this folder's modules from hiding any of the peer's.
        subprocess.run(
            [python_of("imitation"), "-P", "-Wignore", TRAINER, path, weights, str(seed)], check=True
        )

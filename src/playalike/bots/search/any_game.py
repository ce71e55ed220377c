"""Search for any game whose controls are choices, through its own rules. It is slow, but needs no model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from playalike.bots.search.model import Model, Settings, search
from playalike.bots.search.prior import Prior
from playalike.bots.search.tree import MOST_MOVES
from playalike.core.agent import Agents, Player, Policy, Seat
from playalike.core.arrays import Bools, Floats, Ints, Records
from playalike.core.errors import InputError
from playalike.core.game import Game
from playalike.core.spec import Choice
from playalike.sim.match import full_setup

GUESSES = 16


@dataclass(eq=False)
class GameSearch(Policy):
    """It is not shown the state. It replays what it is told on seeds of its own, and searches the best fit.

    So it suits games that hide little, and needs `outcome` to be called once for each step.
    """

    game: Game
    iterations: int = 300
    settings: Settings = Settings(horizon=20, uses_weights=True, exploration=2.0)  # noqa: RUF009
    prior: Player | Policy | None = None

    def __post_init__(self) -> None:
        self.spec = spec = self.game.spec
        sizes = [len(control.values) if isinstance(control, Choice) else 0 for control in spec.controls]
        if not 0 < math.prod(sizes) <= MOST_MOVES:
            raise InputError(
                f"To be searched with no model, {self.game.name} would need controls that are all choices, "
                f"with at most {MOST_MOVES} combinations."
            )
        self.actions = np.array(list(product(*map(range, sizes))))
        self.flags = self.actions + [part.start for part in spec.mask_slices.values()]

    def with_prior(self, prior: Player | Policy) -> Policy:
        return replace(self, prior=prior)

    def agents(self, seats: Sequence[Seat], seed: int = 0) -> Agents:
        return _Searchers(self, seats, seed)


class _Rules:
    """A game as one seat against all the rest. Seats that move along with the one in turn do so at random."""

    def __init__(self, policy: GameSearch, seat: int, mask: Bools | None, match: Records, seed: int) -> None:
        self._policy, self._game, self._seat, self._mask = policy, policy.game, seat, mask
        self._random = np.random.default_rng(seed)
        layout = np.dtype([("match", match.dtype), ("reward", "f8"), ("steps", "i8")], align=True)
        self.root = np.array([(match[0], 0, 0)], layout)[0]
        has_chance = bool(self._game.to_move(match).sum() > 1)
        self.model = Model(layout, self._list_moves, self._play, self._score, has_chance=has_chance)

    def _turn(self, state: Any) -> tuple[Records, Ints, Bools]:
        """The match, the seats to move with the searcher's first, and which actions each seat may take."""
        match = np.array([state["match"]])
        seats, masks = np.flatnonzero(self._game.to_move(match)[0]), self._game.legal(match)
        if masks is None:
            masks = np.ones((1, len(self._game.spec.seats), self._game.spec.mask_width), bool)
        if state["steps"] == 0:
            # The guess may be wrong, but it is this seat's move, and the mask is right.
            seats = np.union1d(seats, [self._seat])
            masks[0, self._seat] = True if self._mask is None else self._mask
        return match, seats[np.argsort(seats != self._seat)], masks[0][:, self._policy.flags].all(axis=2)

    def _list_moves(self, world: Any, state: Any, options: Any) -> None:
        _, seats, allowed = self._turn(state)
        moves = np.flatnonzero(allowed[seats[:1]])
        options["count"], options["moves"][: len(moves)] = len(moves), moves
        options["side"] = self._seat not in seats and not self._game.is_cooperative

    def _play(self, world: Any, state: Any, move: int, dice: Any) -> None:
        match, seats, allowed = self._turn(state)
        moves = (self._random.random(allowed.shape) + allowed).argmax(axis=1)
        moves[seats[:1]] = move
        rewards = self._game.step(match, self._policy.actions[moves][None].astype(np.float32)).rewards
        state["match"], state["steps"] = match[0], state["steps"] + 1
        state["reward"] += rewards[0, self._seat]

    def _score(self, world: Any, state: Any) -> float:
        # Rewards have no known bound, so none may pass for a sure win.
        return float(state["reward"] / (1 + abs(state["reward"])))


class _Searchers(Agents):
    def __init__(self, policy: GameSearch, seats: Sequence[Seat], seed: int) -> None:
        self._policy, self._seats, self._random = policy, seats, np.random.default_rng(seed)
        game, spec = policy.game, policy.spec
        self._guesses = [
            game.start([full_setup(game, seat.setup)] * GUESSES, self._random.integers(2**31, size=GUESSES))
            for seat in seats
        ]
        self._misfits = np.zeros((len(seats), GUESSES))
        self._played = np.full((len(seats), len(spec.controls)), np.nan, np.float32)
        self._prior = None if policy.prior is None else Prior(policy.prior, spec, seats, seed)

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        each = zip(which, observations, [None] * len(which) if masks is None else masks, strict=True)
        actions: Floats = self._policy.actions[[self._move(*seat) for seat in each]].astype(np.float32)
        self.watch(which, observations, actions)
        return actions

    def watch(self, which: Ints, observations: Floats, actions: Floats) -> None:
        self._played[which] = actions
        if self._prior is not None:
            self._prior.watch(which, observations, actions)

    def outcome(self, which: Ints, afters: Floats, rewards: Floats, others: Floats) -> None:
        game, spec = self._policy.game, self._policy.spec
        for index, theirs in zip(which, others, strict=True):
            own, guesses = self._seats[index].number, self._guesses[index]
            actions = np.full((len(spec.seats), len(spec.controls)), np.nan, np.float32)
            actions[[seat for seat in spec.seats if seat != own][: len(theirs)]] = theirs
            actions[own], self._played[index] = self._played[index], np.nan
            if (moved := ~np.isnan(actions).all(axis=1)).any():
                self._misfits[index] += (game.to_move(guesses) != moved).sum(axis=1)
                game.step(guesses, np.tile(actions, (GUESSES, 1, 1)))
        if self._prior is not None:
            self._prior.outcome(which, afters, rewards, others)

    def _move(self, index: int, observation: Floats, mask: Bools | None) -> int:
        policy, guesses, seat = self._policy, self._guesses[index], self._seats[index].number
        differs = np.abs(policy.game.observe(guesses)[:, seat] - observation) > 0
        self._misfits[index] += differs.sum(axis=1) + ~policy.game.to_move(guesses)[:, seat]
        seed = int(self._random.integers(2**63))
        rules = _Rules(policy, seat, mask, guesses[[self._misfits[index].argmin()]], seed)
        prior = None if self._prior is None else partial(self._chances, self._prior, index, observation, mask)
        return search(
            rules.model, rules.root, policy.iterations, policy.settings, prior=prior, seed=seed
        ).line[0]

    def _chances(
        self, prior: Prior, index: int, observation: Floats, mask: Bools | None, moves: Ints
    ) -> Floats:
        return prior.chances(index, observation, mask, self._policy.actions[moves].astype(np.float32))

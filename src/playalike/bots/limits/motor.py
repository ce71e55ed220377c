"""Motor limits: a top rate of presses, an unsteady aim, and slips of the finger."""

import math

import numpy as np

from playalike.bots.limits.layer import LimitLayer
from playalike.core.agent import Agents
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.spec import Choice, Field, Number, Spec, Values

BURST = 2.0
"""Presses that can be made at once after a rest."""
AIM_ERROR_SECONDS = 0.5
"""How long an error of aim lasts. One drawn afresh at each step would average out."""

USUAL_SHARE = 0.04
SLIP_SECONDS = 0.15
"""How long a finger stays wrong on a key that is meant to be held."""
WOBBLE = 0.15
"""The usual error of a number that slips, as a share of its range."""


class RateLimit(LimitLayer):
    """At most `amounts` presses a second. Holding a key and letting go of it are free."""

    def _set_up(self, seats: int) -> None:
        self._spare, self._held = np.full(seats, BURST), np.tile(self._body.idle, (seats, 1))
        self._is_key = np.isin(np.arange(len(self._body.idle)), self._body.choices)

    def _modify(self, which: Ints, observations: Floats, actions: Floats, masks: Bools | None) -> Floats:
        body = self._body
        spare = np.minimum(self._spare[which] + self._amounts[which] * body.step, BURST)
        is_new = self._is_key & (actions != self._held[which]) & (actions != body.idle)
        unpressed = np.where(is_new, body.idle, actions)
        waits = (spare < 1) & body.is_legal(unpressed, masks)
        self._spare[which] = spare - is_new.sum(axis=1) * ~waits
        actions = self._held[which] = np.where(waits[:, None], unpressed, actions)
        return actions


class AimNoise(LimitLayer):
    """The aim wanders, by about `amounts` of its range."""

    def _set_up(self, seats: int) -> None:
        body = self._body
        self._controls = body.indices(body.senses.aim, "act")
        self._low, self._high, self._span = body.bounds(body.senses.aim, "act")
        fields = [body.spec.controls[index] for index in self._controls]
        self._is_whole = np.array([not isinstance(field, Number) or field.whole for field in fields])
        self._errors = self._random.normal(size=(seats, len(self._controls)))
        self._kept = math.exp(-body.step / AIM_ERROR_SECONDS) if body.is_timed else 0.0

    def _modify(self, which: Ints, observations: Floats, actions: Floats, masks: Bools | None) -> Floats:
        fresh = math.sqrt(1 - self._kept**2) * self._random.normal(size=(len(which), len(self._controls)))
        errors = self._errors[which] = self._kept * self._errors[which] + fresh
        aims = actions[:, self._controls] + errors * self._span * self._amounts[which, None]
        actions = actions.copy()
        actions[:, self._controls] = np.where(self._is_whole, aims.round(), aims).clip(self._low, self._high)
        return actions


class InputSlips(Agents):
    """Agents that fumble a share of their inputs, of which each seat has its own.

    Only a change of input can slip. Half the time it is missed, so that a press is lost or a key is let go
    late; otherwise it lands on a neighbouring value. In a game that waits, every decision is a new press.
    """

    def __init__(
        self,
        agents: Agents,
        spec: Spec,
        tick_seconds: float | None,
        idle: Values | None,
        shares: Floats,
        seed: int,
    ) -> None:
        self._agents, self._spec, self._shares = agents, spec, shares
        self._random, self._timed = np.random.default_rng(seed), tick_seconds is not None
        self._lasts = math.ceil(SLIP_SECONDS / tick_seconds) if tick_seconds else 1
        self._idle = spec.encode("act", idle)
        self._meant = np.tile(self._idle, (len(shares), 1))
        self._wrong, self._ticks_wrong = self._meant.copy(), np.zeros(self._meant.shape, np.int64)

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        meant, before = self._agents.act(which, observations, masks), self._meant[which]
        changed = (meant != before) | (not self._timed)
        ticks_wrong, wrong = np.where(changed, 0, self._ticks_wrong[which] - 1), self._wrong[which]
        slipped = changed & (self._random.random(meant.shape) < self._shares[which, None])
        for row, index in zip(*np.nonzero(slipped), strict=True):
            wrong[row, index] = self._slip(index, meant[row, index], before[row, index])
            ticks_wrong[row, index] = self._lasts
        self._meant[which], self._wrong[which], self._ticks_wrong[which] = meant, wrong, ticks_wrong
        return np.where((ticks_wrong > 0) & self._allowed(wrong, masks), wrong, meant)

    def watch(self, which: Ints, observations: Floats, actions: Floats) -> None:
        self._meant[which], self._ticks_wrong[which] = actions, 0
        self._agents.watch(which, observations, actions)

    def outcome(self, which: Ints, afters: Floats, rewards: Floats, others: Floats) -> None:
        self._agents.outcome(which, afters, rewards, others)

    def _slip(self, index: int, meant: float, before: float) -> float:
        can_miss = self._timed and not math.isnan(before)
        if can_miss and (meant == self._idle[index] or self._random.random() < 0.5):
            return before
        return self._neighbour(self._spec.controls[index], meant)

    def _neighbour(self, control: Field, meant: float) -> float:
        if isinstance(control, Choice):
            near = [value for value in (meant - 1, meant + 1) if 0 <= value < len(control.values)]
            return float(self._random.choice(near or [meant]))
        span = control.high - control.low
        error = WOBBLE * (span if math.isfinite(span) else abs(meant)) * self._random.normal()
        error = math.copysign(math.ceil(abs(error)), error) if control.whole else error
        return min(max(meant + error, control.low), control.high)

    def _allowed(self, actions: Floats, masks: Bools | None) -> Bools:
        allowed = np.ones(actions.shape, bool)
        if masks is not None:
            for index, control in enumerate(self._spec.controls):
                if isinstance(control, Choice):
                    part = masks[:, self._spec.mask_slices[control.name]]
                    values = np.nan_to_num(actions[:, index]).astype(int)
                    allowed[:, index] = part[np.arange(len(part)), values]
        return allowed

"""Hands are only so quick, and only so steady."""

import math

import numpy as np

from playalike.bots.limits.layer import LimitLayer
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.spec import Number

BURST = 2.0
"""Presses that can be made at once after a rest."""
STEADY_SECONDS = 0.5
"""How long an error of aim lasts. One drawn afresh at each step would average out."""


class Pacing(LimitLayer):
    """At most `amounts` presses a second. Holding a key and letting go of it are free."""

    def _begin(self, seats: int) -> None:
        self._spare, self._held = np.full(seats, BURST), np.tile(self._body.idle, (seats, 1))
        self._is_key = np.isin(np.arange(len(self._body.idle)), self._body.choices)

    def _changed(self, which: Ints, observations: Floats, actions: Floats, masks: Bools | None) -> Floats:
        body, spare = (
            self._body,
            np.minimum(self._spare[which] + self._amounts[which] * self._body.step, BURST),
        )
        is_new = self._is_key & (actions != self._held[which]) & (actions != body.idle)
        unpressed = np.where(is_new, body.idle, actions)
        waits = (spare < 1) & body.is_legal(unpressed, masks)
        self._spare[which] = spare - is_new.sum(axis=1) * ~waits
        actions = self._held[which] = np.where(waits[:, None], unpressed, actions)
        return actions


class Aiming(LimitLayer):
    """The aim wanders, by about `amounts` of its range."""

    def _begin(self, seats: int) -> None:
        body = self._body
        self._controls = body.places(body.senses.aim, "act")
        self._low, self._high, self._span = body.bounds(body.senses.aim, "act")
        fields = [body.spec.controls[index] for index in self._controls]
        self._is_whole = np.array([not isinstance(field, Number) or field.whole for field in fields])
        self._errors = self._random.normal(size=(seats, len(self._controls)))
        self._kept = math.exp(-body.step / STEADY_SECONDS) if body.is_timed else 0.0

    def _changed(self, which: Ints, observations: Floats, actions: Floats, masks: Bools | None) -> Floats:
        fresh = math.sqrt(1 - self._kept**2) * self._random.normal(size=(len(which), len(self._controls)))
        errors = self._errors[which] = self._kept * self._errors[which] + fresh
        aims = actions[:, self._controls] + errors * self._span * self._amounts[which, None]
        actions = actions.copy()
        actions[:, self._controls] = np.where(self._is_whole, aims.round(), aims).clip(self._low, self._high)
        return actions

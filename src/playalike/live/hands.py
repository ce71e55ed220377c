"""From a person's presses to an action for each step."""

from collections import deque
from string import ascii_uppercase

import numpy as np

from playalike.core.arrays import Bools
from playalike.core.controller import Action, Aim, Binding, Controller
from playalike.core.game import Game
from playalike.core.spec import Choice, Field, Number, Value
from playalike.shapes import Shape

MOST_WAITING = 3
"""Presses of one control that may wait for a step. Beyond that, the oldest is forgotten."""
_ARROWS = {way: f"Arrow{way.capitalize()}" for way in ("left", "right", "up", "down")}
_DIGITS = {digit: f"Digit{digit}" for digit in "1234567890"}


class Hands:
    """One person's input. At each step a control takes its oldest unused press, or else a held key.

    Presses are queued so that a tap shorter than a step still counts.
    """

    def __init__(self, game: Game) -> None:
        self._game, self.controller = game, game.controller or _default_controller(game)
        self._bindings = {binding.label: binding for binding in self.controller.bindings}
        self._waiting = {name: deque[Binding](maxlen=MOST_WAITING) for name in game.spec.names("act")}
        self._held: list[Binding] = []
        self._allowed = list(self._bindings)
        self.aim: Aim | None = None
        self._aim_at_press: Aim | None = None
        self.armed: str | None = None
        """The label of the binding that the next click will press, in place of the mouse button's own."""

    def press(self, label: str) -> None:
        if binding := self._bindings.get(label):
            self._waiting[binding.control].append(binding)
            self._aim_at_press = self.aim
            self.release(label)
            self._held += [binding] * binding.held

    def release(self, label: str) -> None:
        self._held = [binding for binding in self._held if binding.label != label]

    def let_go(self) -> None:
        self._held, self.aim, self.armed = [], None, None
        for presses in self._waiting.values():
            presses.clear()

    def allowed(self, mask: Bools | None) -> list[str]:
        """The labels of the bindings whose values are legal."""
        spec = self._game.spec
        choices = {control.name: control for control in spec.controls if isinstance(control, Choice)}
        return [
            label
            for label, binding in self._bindings.items()
            if mask is None
            or binding.control not in choices
            or mask[spec.mask_slices[binding.control]][choices[binding.control].index(binding.value)]
        ]

    def keep_only(self, labels: list[str]) -> None:
        """A key that is held stays held, and counts again once it is allowed."""
        self._allowed = labels
        for presses in self._waiting.values():
            for binding in [binding for binding in presses if binding.label not in labels]:
                presses.remove(binding)

    @property
    def has_decided(self) -> bool:
        """In a game that waits, every control needs a press, unless it has an idle value to take."""
        return (any if self._game.idle else all)(self._waiting.values())

    def action(self, match: np.void, seat: int) -> Action:
        game = self._game
        action = {control.name: _resting(game, control) for control in game.spec.controls}
        action |= {binding.control: binding.value for binding in self._held if binding.label in self._allowed}
        # A game that waits goes by where the click was, and not where the mouse has gone since.
        aim = self._aim_at_press if game.tick_seconds is None and self.has_decided else self.aim
        action |= {name: presses.popleft().value for name, presses in self._waiting.items() if presses}
        return self.controller.adjust(match, seat, action, aim) if self.controller.adjust else action

    def preview(self, match: np.void, seat: int) -> list[Shape]:
        """What a click would do where the mouse now points."""
        game, draw, aim = self._game, self.controller.preview, self.aim
        if draw is None or aim is None or not aim.is_place:
            return []
        clicks = (binding for binding in self.controller.bindings if "Mouse0" in binding.keys)
        if (binding := self._bindings.get(self.armed or "") or next(clicks, None)) is None:
            return []
        action = {control.name: _resting(game, control) for control in game.spec.controls}
        return list(draw(match, seat, action | {binding.control: binding.value}, aim))


def _resting(game: Game, control: Field) -> Value:
    value: Value | None = (game.idle or {}).get(control.name)
    if value is not None:
        return value
    return control.values[0] if isinstance(control, Choice) else min(max(0, control.low), control.high)


def _default_controller(game: Game) -> Controller:
    """Keys for a game with no controller. A value named like an arrow or a digit gets that key."""
    spare = [*_DIGITS.values(), *(f"Key{letter}" for letter in ascii_uppercase), *_ARROWS.values()]
    bindings, is_timed = [], game.tick_seconds is not None
    for control in game.spec.controls:
        rest = _resting(game, control)
        for value in dict.fromkeys(
            control.values if isinstance(control, Choice) else _notches(control, rest)
        ):
            if is_timed and value == rest:
                continue
            label = f"{control.name} {value}" if len(game.spec.controls) > 1 else str(value)
            fitting = (_ARROWS | _DIGITS).get(str(value))
            keys = [key for key in spare if key == fitting] or spare[:1]
            spare = [key for key in spare if key not in keys]
            pad = str(value) if keys == [fitting] and value in _ARROWS else None
            bindings.append(Binding(label, control.name, value, tuple(keys), pad, held=is_timed))
    return Controller(f"Score as many {game.score_name} as you can.", tuple(bindings))


def _notches(control: Number, rest: Value) -> tuple[Value, ...]:
    low, high = (
        end if np.isfinite(end) else float(rest) + np.sign(end) for end in (control.low, control.high)
    )
    return float(low), rest, float(high)

"""How a game says which keys play it."""

from playalike.core.controller import Aim, Binding, Controller, Lesson

__all__ = ["Aim", "Binding", "Controller", "Lesson"]

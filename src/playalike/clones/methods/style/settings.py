"""What can be changed about the `style` method."""

import math
from dataclasses import dataclass

from playalike.core.errors import InputError


@dataclass(frozen=True)
class StyleSettings:
    width: int = 128
    """Units in each of the two hidden layers."""
    vector: int = 16
    """Numbers that describe one player."""
    effort: float = 1.0
    """Scales the most training allowed. It stops sooner once play set aside from it stops improving."""
    learning_rate: float = 0.003
    dropout: float = 0.2
    """The share of hidden units, and of inputs about the past, left out of each step of training."""
    anonymous: float = 0.2
    """The share of decisions learnt without their player, which is what teaches the population's clone."""
    memory: bool = True
    """Without it, a clone sees nothing but the present observation."""

    def __post_init__(self) -> None:
        for name, most in (("width", 4096), ("vector", 1024), ("effort", 1000), ("learning_rate", 0.1)):
            if not 0 < getattr(self, name) <= most:
                raise InputError(f'The setting "{name}" must be above 0 and at most {most}.')
        for name in ("dropout", "anonymous"):
            if not (math.isfinite(share := getattr(self, name)) and 0 <= share < 1):
                raise InputError(f'The setting "{name}" is a share: at least 0 and below 1.')

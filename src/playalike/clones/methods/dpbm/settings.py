"""What can be said about how the networks are made."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from playalike.core.errors import InputError


@dataclass(frozen=True)
class DpbmSettings:
    width: int = 10
    """Units in each of the two hidden layers."""
    epochs: int = 1000
    """The most passes over a player's decisions."""
    stop_early: bool = True
    """Set some play aside and stop once it stops improving. The paper runs every epoch."""
    batch: int = 64
    learning_rate: float = 0.02
    penalty: float = 0.5
    """The pull of the weights towards zero. It is paid once, so it fades as decisions add up."""
    last_round: bool = False
    """Show the last round even where the log has observations."""
    inputs: Sequence[str] = ()
    """The observations to show, in place of all that is known."""
    timed: str = ""
    """CONTROL=IDLE. A network chooses among that control's other values, and the player's waits say when."""

    def __post_init__(self) -> None:
        names = self.inputs.split(",") if isinstance(self.inputs, str) else self.inputs
        if not isinstance(names, Sequence) or not all(isinstance(name, str) for name in names):
            raise InputError(f'The setting "inputs" is a list of observations, not {self.inputs!r}.')
        object.__setattr__(self, "inputs", [name.strip().removeprefix("obs.") for name in names if name])
        for name in ("width", "epochs", "batch", "learning_rate"):
            if not 0 < (value := getattr(self, name)) < math.inf:
                raise InputError(
                    f'The setting "{name}" must be above 0, or nothing is learnt. It is {value}.'
                )
        if not 0 <= self.penalty < math.inf:
            raise InputError(f'The setting "penalty" must be 0 or more, not {self.penalty}.')

"""Style clones that were tuned by playing, as they run. `playalike.tuning` makes them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import ModuleType
from typing import Self

import numpy as np

from playalike.clones import operations as op
from playalike.clones.frames import Framing
from playalike.clones.methods.style.drives import Drives, encode_setup
from playalike.clones.methods.style.model import StyleModel
from playalike.clones.methods.style.network import Network
from playalike.clones.model import POPULATION, Model
from playalike.core.agent import Seat
from playalike.core.arrays import Floats, Ints
from playalike.nn.layers import Array, Weights

CLOCK_RAMPS = 4
EMPHASIS = 1.2
"""Learning from little play draws everyone towards the population, so in play they are moved back out."""


class DrivenNetwork(Network):
    """A vector's last number is the *drive*: how hard the clone plays for the game's reward.

    The best reply to a larger reward moves the logits in proportion, so the heads see each hidden
    unit twice: as it is, and times the drive.
    """

    def hidden(
        self,
        xp: ModuleType,
        weights: Weights,
        features: Array,
        extras: Array,
        vectors: Array,
        noise: Sequence[Array] | None = None,
    ) -> Array:
        hidden = super().hidden(xp, weights, features, extras, vectors, noise)
        return xp.concatenate([hidden, hidden * vectors[:, -1:]], axis=1)


@dataclass(eq=False)
class TunedModel(StyleModel):
    """Players' vectors come from their plain clones. Its `details` are the `Drives`."""

    strength: float = 0.0

    @classmethod
    def starting_from(cls, plain: StyleModel, decisions: int) -> Self:
        """One with the same logits as `plain`, that can learn to change over a match of so many decisions."""
        framing = Framing(plain.code)
        clock = op.age(op.bucket(framing.columns[framing.own][0].signal, []))
        features = plain.features.extended(op.ramps(clock, np.linspace(0, decisions + 1, CLOCK_RAMPS + 1)))
        tensors, width = dict(plain.tensors), plain.settings.width
        more_rows = dict.fromkeys(("first", "centre", "reach"), features.width - plain.features.width)
        more_rows |= dict.fromkeys(("first.player", "second.player", "delay"), 1)
        for name, value in plain.tensors.items():
            margins = [(0, more_rows.get(name, 0)), (0, 0)]
            if name.startswith("head") and value.ndim == 2:
                sees_hidden = not name.endswith(("earlier", "picked"))
                margins = [(0, width * sees_hidden), (0, width if "." in name else 0)]
            tensors[name] = np.pad(value, margins[: value.ndim])
        tensors["reach"][plain.network.inputs :] = plain.settings.memory
        tensors["centre"][plain.network.inputs :] = 0.5
        details = Drives().to_json()
        return cls(plain.code, features, plain.players, plain.settings, tensors, details, layout=plain.layout)

    def following(self, plain: Model) -> Self:
        """With the players of `plain`, each a little more themselves."""
        vectors = plain.tensors["vectors"]
        tensors = self.tensors | {"vectors": vectors[POPULATION] + EMPHASIS * (vectors - vectors[POPULATION])}
        return replace(self, players=plain.players, tensors=tensors)

    def keep_population(self) -> Self:
        """Without any player, and with their usual drive in each set-up."""
        setups = list({setup for _, setup in self.drives.found})
        usual = self.drives.of(np.full(len(setups), POPULATION), setups, 0).tolist()
        drives = Drives(
            {(POPULATION, setup): x for setup, x in zip(setups, usual, strict=True)}, self.drives.span
        )
        return replace(self.without(*self.players), details=drives.to_json())

    def _only(self, kept: list[int]) -> Self:
        return replace(super()._only(kept), details=self.drives.only(kept).to_json())

    @cached_property
    def network(self) -> Network:
        return DrivenNetwork(self.encoder.architecture, self.tensors["hints"])

    @cached_property
    def drives(self) -> Drives:
        return Drives.from_json(self.details)

    def vectors_of(self, players: Ints, seats: Sequence[Seat]) -> Floats:
        setups = [encode_setup(self.spec, seat.setup) for seat in seats]
        return self.with_drives(players, self.drives.of(players, setups, self.strength))

    def with_drives(self, players: Ints, drives: Floats) -> Floats:
        return np.column_stack([self.tensors["vectors"][players], drives])

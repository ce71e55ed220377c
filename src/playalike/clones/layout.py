"""Which parts a network has besides its features, as it is stored."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from playalike.nn.flow import Flow
from playalike.nn.geometry import Landmarks


@dataclass(frozen=True)
class Layout:
    """With the defaults, a network has nothing but its features."""

    raw: int = 0
    """So many features come first that only other encoders read."""

    present: int = 0
    """So many after those are of the present observation."""

    recent: int = 0
    """So many after the raw ones feed the recurrent memory. With 0 there is none."""

    unit: float = 0.0
    """The usual distance to other things. With 0 their positions are plain numbers."""

    speed: float = 0.0
    """The player's usual speed, where motion is seen from the way that they face."""

    strafes: bool = False
    """Whether the controls move the player along the map, however they face. Things are seen that way too."""

    angles: dict[str, float] = field(default_factory=dict)
    """The period of each column that is shown as a point on a circle."""

    landmarks: Landmarks | None = None
    drifts: bool = False
    """Whether landmarks are also told apart by the way that the player has been moving."""

    map_column: int | None = None
    """The set-up that tells landmarks' maps apart."""

    scales: list[list[list[float]]] = field(default_factory=list)
    """For each list, the centre and spread of each field."""

    longest: list[int] = field(default_factory=list)
    """For each list, the most items that training reads, which is the most in its survey."""

    flows: dict[int, tuple[str, Flow]] = field(default_factory=dict)
    """For each control that moves smoothly, the column that it moves on from, and how."""

    cursor: tuple[str, ...] = ()
    """Controls that point at a place on the ground. Things are seen from there too."""

    aims: list[tuple[int, str, float]] = field(default_factory=list)
    """Controls that point at listed things, each with what it sets: "x", "y", "heading" or "pitch".

    Where it moves that instead, as a mouse does, the number is how far for each unit. Otherwise it is 0.
    """

    repeats: list[tuple[int, int, list[float]]] = field(default_factory=list)
    """For controls with values that were never learnt: the feature at which its last level starts, and
    for each level the chance of simply repeating it."""

    always_pick: list[int] = field(default_factory=list)
    """Controls that picked a thing whenever their list had one."""

    intents: int = 0
    intent_head: int = 0
    is_trained: bool = True
    """Without that, lists are seen only in brief."""

    def to_json(self) -> dict[str, Any]:
        landmarks = self.landmarks and [np.asarray(part).tolist() for part in self.landmarks]
        flows = [[control, origin, flow.to_json()] for control, (origin, flow) in self.flows.items()]
        return vars(self) | {"landmarks": landmarks, "flows": flows}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        stored = data.get("landmarks") or ()
        parts: list[Any] = [np.array(part, np.float32) if isinstance(part, list) else part for part in stored]
        flows = {control: (origin, Flow.from_json(flow)) for control, origin, flow in data.get("flows", ())}
        rebuilt: dict[str, Any] = {"landmarks": Landmarks(*parts) if parts else None, "flows": flows}
        rebuilt["cursor"] = tuple(data.get("cursor", ()))
        return cls(**data | rebuilt)

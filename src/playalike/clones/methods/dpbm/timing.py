"""The paper's way with a control that is mostly idle: a network says what to do, and the waits say when."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from playalike.clones import operations
from playalike.clones.actions import ActionEncoder
from playalike.clones.dataset import Dataset, Examples
from playalike.clones.features import Features
from playalike.clones.frames import Framing
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.errors import InputError, unknown
from playalike.core.spec import Choice
from playalike.nn.layers import logsumexp

LONGEST_WAIT = 64
"""In decisions. From then on, a wait is as likely to end at one decision as at the next."""
PRIOR_WAITS = 2.0


class Timing:
    def __init__(self, code: ActionEncoder, setting: str) -> None:
        name, equals, idle = str(setting).partition("=")
        choices = {c.name: c for c in code.spec.controls if isinstance(c, Choice) and len(c.values) > 1}
        if not equals:
            raise InputError(f'The setting "timed" names a control and its idle value, as in "{name}=none".')
        if name not in choices:
            raise unknown("choice control", name, choices)
        if (level := choices[name].index(idle)) is None:
            raise unknown(f"value of {name}", idle, choices[name].values)
        self._code, self._idle, self._control = code, level, code.spec.names("act").index(name)
        self._deeds = np.delete(np.arange(len(choices[name].values)), level)
        deeds = Choice(name, tuple(choices[name].values[deed] for deed in self._deeds))
        self.code = ActionEncoder.fit(replace(code.spec, controls=(deeds,)), np.zeros((1, 1), np.float32))
        """Of the network that chooses: an output for each value but the idle one."""
        self.head = next(index for index, head in enumerate(code.heads) if self._control in head.controls)
        combinations, is_timed = (
            code.heads[self.head].combinations,
            code.heads[self.head].controls == self._control,
        )
        self._groups = rests = np.unique(combinations * ~is_timed, axis=0, return_inverse=True)[1].ravel()
        self._levels = combinations[:, is_timed][:, 0]
        self._alike = [np.flatnonzero(rests == rest) for rest in range(rests.max() + 1)]
        """The head's combinations, in groups that agree on every other control."""

        framing = Framing(code)
        self._last = [operations.show(column.signal) for column in framing.columns[framing.own]]
        levels = range(len(choices[name].values))
        was_idle = operations.lookup(self._last[self._control].inputs[0], [n == level for n in levels])
        self._spell = operations.ramps(operations.age(was_idle), (0, LONGEST_WAIT))

    def extended(self, features: Features) -> Features:
        """With the last action and the wait so far."""
        return features.extended(*self._last, self._spell)

    def deeds(self, dataset: Dataset) -> Dataset:
        """The decisions at which the control was not idle."""
        acted = dataset.plays.array("act", self._code.spec)[:, self._control] != self._idle
        return dataset.only(acted)

    def examples(self, deeds: Dataset, features: Features, inputs: int) -> Iterator[Examples]:
        """For the network that chooses, which sees only the first `inputs` features."""
        flags = self._code.starts[self._control] + self._deeds
        for batch in deeds.examples(features):
            levels = batch.levels[:, [self._control]]
            allowed: Bools | None = None if batch.allowed is None else batch.allowed[:, flags]
            yield replace(
                batch,
                features=batch.features[:, :inputs],
                levels=levels - (levels > self._idle),
                allowed=allowed,
            )

    def hazards(self, dataset: Dataset, features: Features, groups: list[Ints]) -> Floats:
        """[groups, wait so far]: the chance of acting now. Drawing on it gives the group's own waits."""
        parts = [
            (
                self._waits(features, batch.features)[:, 0].astype(int),
                batch.levels[:, self._control] != self._idle,
            )
            for batch in dataset.examples(features)
        ]
        waits, acted = map(np.concatenate, zip(*parts, strict=True))
        hazards = np.empty((len(groups), LONGEST_WAIT + 1), np.float32)
        for hazard, rows in zip(hazards, groups, strict=True):
            ended, reached = (np.bincount(waits[rows], n, len(hazard)) for n in (acted[rows], None))
            usual = (ended.sum() + 1) / (len(rows) + 2)
            hazard[:] = (ended + PRIOR_WAITS * usual) / (reached + PRIOR_WAITS)
        return hazards

    def retimed(
        self, logits: Floats, choices: Floats, hazards: Floats, features: Features, shown: Floats
    ) -> Floats:
        """The head's logits, in which any other controls keep their chances and this one takes its own."""
        is_wait = self._waits(features, shown) == np.arange(LONGEST_WAIT + 1)
        acts = (is_wait * hazards).sum(axis=1, keepdims=True)
        deeds = np.log(acts) + choices - logsumexp(np, choices)
        own = np.concatenate([deeds[:, : self._idle], np.log(1 - acts), deeds[:, self._idle :]], axis=1)
        groups = np.concatenate([logsumexp(np, logits[:, alike]) for alike in self._alike], axis=1)
        mixed: Floats = own[:, self._levels] + groups[:, self._groups]
        return mixed

    def _waits(self, features: Features, shown: Floats) -> Floats:
        """[rows, 1]"""
        was_idle = shown[:, [features.start(self._last[self._control]) + self._idle]]
        spell = shown[:, [features.start(self._spell)]] * LONGEST_WAIT
        waits: Floats = np.rint(np.minimum(was_idle * (spell + 1), LONGEST_WAIT))
        return waits

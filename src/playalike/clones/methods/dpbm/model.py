"""One network for each player, and one for them all."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from playalike._util.parallel import parallel_map
from playalike.clones.dataset import Dataset, Examples
from playalike.clones.distribution import Logits
from playalike.clones.methods.dpbm.inputs import situation
from playalike.clones.methods.dpbm.network import DpbmNetwork
from playalike.clones.methods.dpbm.settings import DpbmSettings
from playalike.clones.methods.dpbm.timing import Timing
from playalike.clones.model import Model, Tensors
from playalike.core.arrays import Floats, Ints, runs
from playalike.nn.layers import Weights

MOST_PIECES = 64


class DpbmModel(Model):
    """Row `i` of each tensor belongs to the player with index `i`.

    `weights` is the network for whole actions. With a timed control there are also `choices`, the
    network for that control, which sees the first `details["inputs"]` features, and `hazards`.
    """

    Settings = DpbmSettings

    @classmethod
    def fit(cls, dataset: Dataset, settings: DpbmSettings) -> Self:
        shown = situation(dataset, settings)
        features = Timing(dataset.code, settings.timed).extended(shown) if settings.timed else shown
        blank = cls(dataset.code, features, dataset.players, settings, {}, {"inputs": shown.width})
        groups = [np.arange(len(dataset)), *_by_player(dataset.plays.player_index[dataset.chosen])]
        return replace(blank, tensors=blank._learnt(dataset, groups))

    def own_part(self, index: int, dataset: Dataset) -> Tensors:
        return self._learnt(dataset, [np.arange(len(dataset))])

    def _only(self, kept: list[int]) -> Self:
        return replace(self, tensors={name: rows[kept] for name, rows in self.tensors.items()})

    def _learnt(self, dataset: Dataset, groups: list[Ints]) -> Tensors:
        """A row of each tensor for each group of the dataset's decisions."""
        examples = dataset.examples(self.features)
        tensors = {"weights": _train_groups(dataset, examples, self.features.width, self.settings, groups)}
        if (timing := self._timing) is None:
            return tensors
        deeds, inputs = timing.deeds(dataset), self.details["inputs"]
        choices = np.zeros((len(groups), self._networks["choices"].size), np.float32)
        is_deed = deeds.chosen[dataset.chosen]
        own = [(np.cumsum(is_deed) - 1)[rows[is_deed[rows]]] for rows in groups]
        # Someone who never acted is left with a blank network, to which every choice is alike.
        if active := [index for index, rows in enumerate(own) if len(rows)]:
            examples = timing.examples(deeds, self.features, inputs)
            choices[active] = _train_groups(
                replace(deeds, code=timing.code), examples, inputs, self.settings, [own[i] for i in active]
            )
        return tensors | {"choices": choices, "hazards": timing.hazards(dataset, self.features, groups)}

    def logits(self, features: Floats, players: Ints) -> Logits:
        groups = _by_player(players)

        def of_head(head: int, levels: Ints) -> Floats:
            chosen = self.code.starts[self.code.heads[head].controls[0]]
            flags = self.code.flags(levels)[:, :chosen] if head else features[:, :0]
            logits = np.empty((len(features), len(self.code.heads[head])), np.float32)
            for rows in groups:
                logits[rows] = self.logits_of(players[rows[0]], head, features[rows], flags[rows])
            return logits

        return of_head

    def logits_of(self, player: int, head: int, features: Floats, earlier_flags: Floats) -> Floats:
        """One player's. Export traces this, so it changes no array in place."""
        inputs = np.concatenate([features[:, : self.features.width], earlier_flags], axis=1)
        logits = self._run("weights", player, head, inputs)
        if (timing := self._timing) is None or head != timing.head:
            return logits
        choices = self._run("choices", player, 0, features[:, : self.details["inputs"]])
        return timing.retimed(logits, choices, self.tensors["hazards"][player], self.features, features)

    def _run(self, tensor: str, player: int, head: int, inputs: Floats) -> Floats:
        logits: Floats = self._networks[tensor].logits(np, self._weights[tensor][player], head, inputs)
        return logits

    @cached_property
    def _timing(self) -> Timing | None:
        return Timing(self.code, self.settings.timed) if self.settings.timed else None

    @cached_property
    def _networks(self) -> dict[str, DpbmNetwork]:
        """By the name of their tensor."""
        networks = {"weights": DpbmNetwork.of(self.code, self.features.width, self.settings.width)}
        if self._timing is not None:
            networks["choices"] = DpbmNetwork.of(
                self._timing.code, self.details["inputs"], self.settings.width
            )
        return networks

    @cached_property
    def _weights(self) -> dict[str, list[Weights]]:
        return {name: list(map(net.unpack, self.tensors[name])) for name, net in self._networks.items()}


def _train_groups(
    dataset: Dataset, examples: Iterable[Examples], inputs: int, settings: DpbmSettings, groups: list[Ints]
) -> Floats:
    """A network for each group of rows. The first group is the largest, and so a piece of work by itself."""
    from playalike.clones.methods.dpbm.training import DpbmTrainer

    trainer = DpbmTrainer(dataset, examples, inputs, settings)
    jobs = list(zip(groups, np.random.default_rng(dataset.seed).spawn(len(groups)), strict=True))
    checkpoint = dataset.checkpoints.of(dataset.mark, dataset.code.spec.names("act"), trainer.network)
    weights = [] if (saved := checkpoint.restored()) is None else list(saved[1]["weights"])
    bounds = sorted({0, *np.linspace(1, len(groups), MOST_PIECES).astype(int).tolist()})
    pieces = [jobs[start:stop] for start, stop in pairwise(bounds) if start >= len(weights)]
    for trained in parallel_map(lambda piece: [trainer.train(*job) for job in piece], pieces, threads=True):
        weights += trained
        if checkpoint.is_due(at_the_end=len(weights) == len(groups)):
            checkpoint.save({}, {"weights": np.array(weights)})
        dataset.report(len(weights) / len(groups))
    return np.array(weights)


def _by_player(players: Ints) -> list[Ints]:
    """The rows of each player, in the order of their indices."""
    order = np.argsort(players, kind="stable")
    return [order[start:stop] for start, stop in pairwise(runs(players[order]))]

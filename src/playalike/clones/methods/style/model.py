"""The `style` method."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Self

import numpy as np

from playalike.clones.dataset import Dataset
from playalike.clones.distribution import Distribution, Logits
from playalike.clones.fast import TIERS, Engines, SeatLoop
from playalike.clones.methods.style.batches import encode_all
from playalike.clones.methods.style.history_dropout import PRESENT
from playalike.clones.methods.style.network import Heads, Network
from playalike.clones.methods.style.plan import NetworkPlan, make_plan
from playalike.clones.methods.style.settings import StyleSettings
from playalike.clones.model import CloneAgents, Model, Tensors
from playalike.clones.policy import CompiledPolicy, SeatArrays, Widths
from playalike.clones.split import held_out, some_stretches
from playalike.clones.streaming_dataset import StreamingDataset
from playalike.core.agent import Seat
from playalike.core.arrays import Bools, Floats, Ints
from playalike.nn.flow import FlowMixture
from playalike.nn.layers import Array
from playalike.nn.signals import Signals

if TYPE_CHECKING:
    from playalike.clones.methods.style.run import Result

VALIDATION_SHARE, VALIDATION_ROWS, VALIDATION_STRETCH = 0.2, 4_000, 64
SPARE_SHARE = 0.06
"""If more than this was set aside to choose the epochs, training starts again with nothing set aside."""
SMALL_DATASET = 15_000
BLIND_EPOCHS = 3
"""Where there is too little play to set any aside."""
ROWS_FOR_A_VECTOR = 30_000


class StyleModel(Model):
    """Its `details` are the reach, epochs and doubt that did best on play set aside from training."""

    Settings = StyleSettings
    streams = True

    @classmethod
    def fit(cls, dataset: Dataset, settings: StyleSettings) -> Self:
        from playalike.clones.methods.style.training import Trainer

        share = min(VALIDATION_SHARE, VALIDATION_ROWS / len(dataset))
        again = share > SPARE_SHARE
        # The tail asks for foresight, as play does; stretches between known ones flatter memorising.
        aside = held_out(dataset.plays, dataset.chosen, share if again else 0, "tail", dataset.seed)
        # Episodes of one step have no tail.
        if not aside.any():
            aside = some_stretches(dataset.plays, dataset.chosen, share, VALIDATION_STRETCH, dataset.seed)
        plan = make_plan(dataset, settings.memory)
        trainer = Trainer(dataset, plan, settings)
        longest = 0 if settings.memory else PRESENT
        if aside.any():
            reaches = range(longest, 1 + (PRESENT if len(dataset) <= SMALL_DATASET else longest))
            result = min(trainer.search(aside, reaches), key=lambda tried: tried.loss)
            if again:
                result = trainer.train(result.reach, result.epochs, result.doubt)
        else:
            result = trainer.train(longest, BLIND_EPOCHS, 0)
        return cls.of(plan, dataset.players, settings, result)

    @classmethod
    def of(cls, plan: NetworkPlan, players: list[str], settings: StyleSettings, result: "Result") -> Self:
        details = {"reach": result.reach, "epochs": result.epochs, "doubt": result.doubt}
        built = plan.architecture
        tensors = Network(built, plan.hints).steadied(result.weights) | {"hints": plan.hints}
        return cls(built.code, built.features, players, settings, tensors, details, layout=built.layout)

    def finished(self, dataset: Dataset) -> Self:
        return self.finished_on_all(dataset, dataset)

    def finished_on_all(self, sample: Dataset, dataset: Dataset | StreamingDataset) -> Self:
        from playalike.clones.methods.style.training import Trainer

        plan = make_plan(sample, self.settings.memory)
        return self.of(
            plan, dataset.players, self.settings, Trainer(dataset, plan, self.settings).train(**self.details)
        )

    def own_part(self, index: int, dataset: Dataset) -> Tensors:
        from playalike.clones.methods.style.vectors import fit_vector

        data = encode_all(dataset.sample(ROWS_FOR_A_VECTOR), self.encoder, [])
        return {
            "vectors": fit_vector(self.network, self.tensors, data, np.random.default_rng(dataset.seed))[None]
        }

    def _only(self, kept: list[int]) -> Self:
        return replace(self, tensors=self.tensors | {"vectors": self.tensors["vectors"][kept]})

    def fold_centre(self) -> Self:
        """The same for play, with the centre in the bias. Most inputs then stay zero, and are skipped."""
        bias = self.tensors["first.bias"] - self.tensors["centre"] @ self.tensors["first"]
        return replace(self, tensors=self.tensors | {"centre": np.zeros(1), "first.bias": bias})

    @cached_property
    def network(self) -> Network:
        return Network(self.encoder.architecture, self.tensors["hints"])

    @cached_property
    def compiled_policy(self) -> CompiledPolicy:
        return compile_policy(self)

    def agents_as(self, players: Ints, seats: Sequence[Seat], seed: int) -> "StyleAgents":
        return StyleAgents(self, players, self.vectors_of(players, seats), seats, seed)

    def vectors_of(self, players: Ints, seats: Sequence[Seat]) -> Floats:
        return self.tensors["vectors"][players]

    @property
    def vector_width(self) -> int:
        return len(self.tensors["first.player"])

    @property
    def matrix_width(self) -> int:
        """See `CompiledPolicy`."""
        return 0

    @property
    def needed_features(self) -> Bools:
        """The plain features that an action can depend on."""
        return self.tensors["reach"] > 0

    def logits(self, features: Floats, players: Ints) -> Logits:
        return self.distribution(features, players, None).logits

    def distribution(self, features: Floats, players: Ints, allowed: Bools | None) -> Distribution:
        return self.distribution_as(features, self.tensors["vectors"][players], allowed)

    def distribution_as(self, features: Array, vectors: Array, allowed: Array | None) -> Distribution:
        """For players with these vectors. It can be traced."""
        code, split = self.code, self.network.inputs
        heads = Heads(np, self.network, self.tensors, features[:, :split], features[:, split:], vectors)

        def logits(head: int, levels: Array) -> Array:
            return heads(head, code.flags(levels)).logits

        def flows(control: int, levels: Array) -> FlowMixture | None:
            return (
                heads(code.head_of[control], code.flags(levels)).flow
                if control in self.layout.flows
                else None
            )

        return Distribution(code, features.shape[0], logits, allowed, flows)


_ONLY = np.zeros(1, np.int64)


class StyleAgents(CloneAgents):
    model: StyleModel

    def __init__(
        self, model: StyleModel, players: Ints, vectors: Floats, seats: Sequence[Seat], seed: int
    ) -> None:
        super().__init__(model, players, seats, seed)
        self.vectors = np.array(vectors, np.float32, order="C")
        self._loop: SeatLoop | None = None
        self._loop_model = model
        self._watcher: SeatLoop | None = None
        self._follower: SeatLoop | None = None

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        loop = self._loop if self._loop and self._loop_model is self.model else self._get_loop()
        return loop.act(which, observations, None if masks is None else self.model.code.allowed(masks))

    def watch(self, which: Ints, observations: Floats, actions: Floats) -> None:
        """For one seat, a compiled decision whose action is then replaced is far quicker than NumPy."""
        if len(self.vectors) > 1 or len(which) != 1:
            return super().watch(which, observations, actions)
        policy = self.model.compiled_policy.with_all_features
        if self._watcher is None or self._watcher.policy is not policy:
            # With draws of its own, so that watching leaves later actions' as they are.
            self._watcher = self._make_loop(policy, np.random.default_rng(0))
        self._watcher.act(which, observations)
        self._frames[which, self.framing.exact] = actions
        self._frames[which, self.framing.own] = self.framing.as_levels(actions)
        return None

    def act_openly(self, which: Ints, observations: Floats, masks: Bools | None) -> tuple[Floats, Floats]:
        """The actions, and all the features behind them."""
        return self._get_loop().act_compiled(which, observations, self.model.code.allowed(masks), True)

    def follow(self, frames: Floats, masks: Bools | None, engines: Engines) -> Floats:
        if self._follower is None:
            own = np.r_[self.framing.own, self.framing.exact]
            seats = SeatArrays(
                self._frames, self._memories, self._states, self.vectors, slice(None), own, slice(0)
            )
            self._follower = SeatLoop(self.model.compiled_policy, seats, self._rng, engines)
        allowed = self.model.code.allowed(masks)
        if len(frames) == 1 and TIERS.is_ready:
            action: Floats = self._follower.act(_ONLY, frames, allowed)[0]
        else:
            action = self._follower.act_compiled(np.zeros(len(frames), np.int64), frames, allowed)[0][-1]
        return action

    def distribution(self, which: Ints, features: Floats, masks: Bools | None) -> Distribution:
        return self.model.distribution_as(features, self.vectors[which], self.model.code.allowed(masks))

    def _get_loop(self) -> SeatLoop:
        # Tuning changes the model in mid-match.
        if self._loop is None or self._loop_model is not self.model:
            self._loop, self._loop_model = self._make_loop(self.model.compiled_policy, self._rng), self.model
        return self._loop

    def _make_loop(self, policy: CompiledPolicy, rng: np.random.Generator) -> SeatLoop:
        columns = self.framing.seen, np.r_[self.framing.own, self.framing.exact], self.framing.outcome
        seats = SeatArrays(self._frames, self._memories, self._states, self.vectors, *columns)
        return SeatLoop(policy, seats, rng)


def compile_policy(model: StyleModel) -> CompiledPolicy:
    architecture = model.encoder.architecture
    widths = Widths(
        features=model.features.width,
        frames=architecture.inputs.framing.width,
        state=architecture.state_width,
        vectors=model.vector_width,
        allowed=model.code.width,
        uniforms=Distribution.count_uniforms(model.code),
    )
    program = model.features.program_for(architecture.needed(model.needed_features))
    decide, controls = partial(_decide, model.fold_centre()), len(model.code.sizes)
    return CompiledPolicy(decide, widths, controls, program, model.features.program, model.matrix_width)


def _decide(
    model: StyleModel,
    outputs: Array,
    frames: Array,
    state: Array,
    vectors: Array,
    allowed: Array,
    uniforms: Array,
) -> tuple[Array, Array, Array, Array]:
    signals = Signals.of(frames)
    features, state = model.encoder.apply(outputs, signals, state)
    last = signals.columns(model.encoder.architecture.inputs.framing.exact)
    levels, actions = model.distribution_as(features, vectors, allowed).sample(last, uniforms)
    return actions, np.concatenate([levels, actions], axis=1), state, features

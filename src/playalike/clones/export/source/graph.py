"""One decision of any of a file's players, in any seat and set-up, as a listing."""

from dataclasses import replace

import numpy as np

from playalike.clones.distribution import Distribution
from playalike.clones.export.clone import Clone
from playalike.clones.export.source.fields import spell_long_ids
from playalike.clones.export.wiring import outcome_fields, read, read_observation, written
from playalike.clones.methods.style import StyleModel
from playalike.clones.methods.style.tuned import TunedModel
from playalike.core.arrays import Ints
from playalike.core.spec import Choice, Spec
from playalike.nn.listing import Listing, make_listing
from playalike.nn.signals import Signals
from playalike.nn.tracing import Array, entries


def list_decision(clone: Clone, players: Ints) -> Listing:
    """`players` are the model's indices of those in the file. Only style clones can have several."""
    spec, model = _spell_long_ids_in(clone.code.spec), clone.agents.model
    fixed_fields = [*spec.setups, Choice("seat", spec.seats)]

    def decide(player: Array, strength: Array, setup: Array, *rest: Array) -> tuple[Array, Array, Array]:
        observation, last, outcome, legal, memory, uniforms = rest
        fixed = read(fixed_fields, setup)
        vectors = (
            _find_vectors(model, players, player, strength, fixed) if isinstance(model, StyleModel) else None
        )
        signals = (
            read_observation(spec, observation),
            read(spec.controls, last),
            read(outcome_fields(spec), outcome),
        )
        action, shares, kept = replace(clone, vectors=vectors, fixed=fixed).decide_by_uniforms(
            uniforms, *signals, _open_empty_masks(spec, legal), memory if clone.memory_width else None
        )
        return np.pad(kept, ((0, 0), (0, 1))), written(spec.controls, action), shares

    widths = {
        "player": 1,
        "strength": 1,
        "setup": len(fixed_fields),
        "observation": spec.observation_width,
        "last": len(spec.controls),
        "outcome": len(outcome_fields(spec)),
        "legal": spec.mask_width,
        # One spare, since no language has empty arrays.
        "memory": clone.memory_width + 1,
        "uniforms": Distribution.count_uniforms(clone.code),
    }
    return make_listing(decide, widths, ["next_memory", "action", "shares"])


def _spell_long_ids_in(spec: Spec) -> Spec:
    return replace(
        spec,
        controls=spell_long_ids(spec.controls),
        observations=spell_long_ids(spec.observations),
        afters=spell_long_ids(spec.afters),
        setups=spell_long_ids(spec.setups),
        lists=tuple(replace(items, fields=spell_long_ids(items.fields)) for items in spec.lists),
    )


def _open_empty_masks(spec: Spec, legal: Array) -> Array | None:
    """A control that may take no value that the clone knows is drawn freely, so that the rest stay sound."""
    masks = [legal[:, part] for part in spec.mask_slices.values()]
    opened = [mask + (1 - mask.max(axis=1, keepdims=True)) for mask in masks]
    return np.concatenate(opened, axis=1) if opened else None


def _find_vectors(model: StyleModel, players: Ints, player: Array, strength: Array, fixed: Signals) -> Array:
    vectors = entries(model.tensors["vectors"][players], player[:, 0])
    if not isinstance(model, TunedModel):
        return vectors
    known = sorted({setup for _, setup in model.drives.found})
    # The first column is for a set-up that nobody met.
    table = np.column_stack(
        [model.drives.of(players, [setup] * len(players), 0) for setup in [(np.inf,), *known]]
    )
    drives, column = entries(table, player[:, 0]), np.zeros((1, 1))
    if known and (width := len(known[0])):
        setup = np.where(fixed.known, fixed.values, -1)[:, None, :width]
        column = (setup == np.array(known)).all(axis=2) @ np.arange(1, len(known) + 1)[:, None]
    drive = (drives * (column + bool(known and not known[0]) == np.arange(table.shape[1]))).sum(
        axis=1, keepdims=True
    )
    return np.concatenate([vectors, drive + strength * model.drives.span], axis=1)

"""The log, the clones and the settings that the races start from."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

import playalike
from benchmarks.speed import terms
from benchmarks.speed.chase import played
from benchmarks.speed.chase_rules import LENGTH
from playalike.clones.cloning import make_dataset
from playalike.clones.dataset import Dataset
from playalike.clones.encoder import Architecture
from playalike.clones.features import Features
from playalike.clones.layout import Layout
from playalike.clones.methods.style.model import StyleModel
from playalike.clones.methods.style.plan import NetworkPlan, make_plan
from playalike.clones.methods.style.settings import StyleSettings
from playalike.clones.methods.style.tuned import TunedModel
from playalike.core.arrays import Floats, Ints

STYLE = StyleSettings(width=terms.WIDTH)
CLONES, CROWD = "clones", "crowd"


def dataset(held_out: bool = False) -> Dataset:
    plays = played(terms.HELD_OUT_MATCHES, 1) if held_out else played(terms.MATCHES, 0)
    return make_dataset(plays, np.ones(len(plays), bool))


def plain_plan(taught: Dataset) -> NetworkPlan:
    """The first of the features that cloning would choose, with their hints, and no recurrent memory."""
    whole, hints, _ = make_plan(taught, is_trained=False)
    operations = whole.features.operations
    ends = np.cumsum([operation.outputs for operation in operations]).tolist()
    features = Features(operations[: ends.index(terms.INPUTS) + 1])
    hints = hints - [whole.inputs.offset, 0, 0]
    return NetworkPlan(Architecture(taught.code, features, Layout()), hints[hints[:, 0] < terms.INPUTS], None)


def cloned(taught: Dataset, plan: NetworkPlan) -> StyleModel:
    """From the log to the weights, as `StyleModel.fit` goes once it has chosen the epochs."""
    from playalike.clones.methods.style.training import Trainer

    return StyleModel.of(plan, taught.players, STYLE, Trainer(taught, plan, STYLE).train(0, terms.EPOCHS, 0))


def examples(source: Dataset, features: Features) -> tuple[Floats, Ints]:
    parts = list(source.examples(features))
    return np.vstack([part.features for part in parts]), np.vstack([part.levels for part in parts])[:, 0]


def prepare(folder: Path) -> None:
    taught, held = dataset(), dataset(held_out=True)
    model = cloned(taught, plain_plan(taught))
    about = {"run": {"method": "style"}}
    playalike.Clones(model, about).save(folder / CLONES)
    playalike.Clones(_crowded(model), about).save(folder / CROWD)
    (features, actions), (held_features, held_actions) = (
        examples(each, model.features) for each in (taught, held)
    )
    np.savez(
        folder / terms.EXAMPLES,
        features=features,
        actions=actions,
        held_features=held_features,
        held_actions=held_actions,
        observations=taught.plays.array("obs"),
    )
    (folder / terms.GAIL_TERMS).write_text(json.dumps(_gail_terms(model)), "utf-8")


def _crowded(model: StyleModel) -> StyleModel:
    """With a vector each for many more players, spread as the learnt ones are."""
    vectors = model.tensors["vectors"]
    drawn = np.random.default_rng(0).normal(vectors.mean(0), vectors.std(0), (terms.CROWD, STYLE.vector))
    tensors = model.tensors | {"vectors": np.vstack([vectors[:1], drawn], dtype=np.float32)}
    return replace(model, players=[f"{number:05}" for number in range(terms.CROWD)], tensors=tensors)


def _gail_terms(model: StyleModel) -> dict[str, float]:
    from playalike.tuning import discriminator, ppo
    from playalike.tuning.practice import Budget
    from playalike.tuning.settings import TuningSettings

    settings = TuningSettings(steps=terms.GAIL_STEPS)
    steps = Budget.of(settings, 0).round
    return {
        "inputs": TunedModel.starting_from(model, LENGTH).features.width,
        "round": steps,
        "batch": ppo.BATCH,
        "clip": ppo.CLIP,
        "trace": ppo.GAE_LAMBDAS[0],
        "critic_width": ppo.CRITIC_WIDTH,
        "discount": settings.discount,
        "policy_rate": settings.policy_rate,
        "pairs": discriminator.PAIRS,
        "discriminator_updates": int(discriminator.SHARE_LEARNT * steps) // discriminator.PAIRS,
        "discriminator_width": settings.discriminator_width,
        "discriminator_rate": settings.discriminator_rate,
    }

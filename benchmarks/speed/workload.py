"""The log, the clones and the settings that the races start from."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

import playalike
from benchmarks.speed import terms
from benchmarks.speed.chase import played
from benchmarks.speed.chase_rules import LENGTH
from playalike.clones.cloning import lesson_of
from playalike.clones.features import Features
from playalike.clones.lesson import Lesson
from playalike.clones.style.model import StyleModel
from playalike.clones.style.plan import plan
from playalike.clones.style.settings import StyleSettings
from playalike.clones.style.tuned import TunedModel
from playalike.core.arrays import Floats, Ints

STYLE = StyleSettings(width=terms.WIDTH)
CLONES, CROWD = "clones", "crowd"


def lesson(held_out: bool = False) -> Lesson:
    plays = played(terms.HELD_OUT_MATCHES, 1) if held_out else played(terms.MATCHES, 0)
    return lesson_of(plays, np.ones(len(plays), bool))


def inputs(taught: Lesson) -> tuple[Features, Ints]:
    """The first of the features that cloning would choose, with their hints."""
    whole, hints = plan(taught)
    ends = np.cumsum([operation.outputs for operation in whole.operations]).tolist()
    return Features(whole.operations[: ends.index(terms.INPUTS) + 1]), hints[hints[:, 0] < terms.INPUTS]


def cloned(taught: Lesson, features: Features, hints: Ints) -> StyleModel:
    """From the log to the weights, as `StyleModel.fit` goes once it has chosen the epochs."""
    from playalike.clones.style.training import Trainer

    result = Trainer(taught, features, hints, STYLE).train(0, terms.EPOCHS, 0)
    details = {"reach": result.reach, "epochs": result.epochs, "doubt": result.doubt}
    return StyleModel(
        taught.code, features, taught.players, STYLE, result.weights | {"hints": hints}, details
    )


def examples(source: Lesson, features: Features) -> tuple[Floats, Ints]:
    parts = list(source.examples(features))
    return np.vstack([part.features for part in parts]), np.vstack([part.levels for part in parts])[:, 0]


def prepare(folder: Path) -> None:
    taught, held = lesson(), lesson(held_out=True)
    model = cloned(taught, *inputs(taught))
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
    from playalike.tuning.budget import Budget
    from playalike.tuning.settings import TuningSettings

    settings = TuningSettings(steps=terms.GAIL_STEPS)
    steps = Budget.of(settings, 0).round
    return {
        "inputs": TunedModel.starting_from(model, LENGTH).features.width,
        "round": steps,
        "batch": ppo.BATCH,
        "clip": ppo.CLIP,
        "trace": ppo.TRACES[0],
        "critic_width": ppo.CRITIC_WIDTH,
        "discount": settings.discount,
        "policy_rate": settings.policy_rate,
        "pairs": discriminator.PAIRS,
        "discriminator_updates": int(discriminator.SHARE_LEARNT * steps) // discriminator.PAIRS,
        "discriminator_width": settings.discriminator_width,
        "discriminator_rate": settings.discriminator_rate,
    }

"""Answers of every design that fill every part of the report."""

from dataclasses import replace

import numpy as np
import polars as pl

from playalike.studies.analysis import simulate
from playalike.studies.analysis.analyse import analyse
from playalike.studies.analysis.corrections import assign_themes
from playalike.studies.analysis.themes import THEMES
from playalike.studies.answers import JUDGES, MODELS, QUESTIONS

HOSTILE = "<img src=x onerror=alert(1)></script>{{ 7*7 }}"
REASONS = [
    "It kept repeating the same jab, and reacted instantly",
    "Missed a lot and tried different things",
    "Seemed to have a plan:\nit waited, then countered",
    "Too accurate",
    "Just a feeling",
    HOSTILE,
]


def made_up(design, judges=40, **changes):
    rng, panel = np.random.default_rng(1), simulate.Panel(judges, 4, clips=6, interaction_variance=0.1)
    if design == "pairwise":
        answers = _pairs(panel, rng)
    elif design == "rating":
        answers = simulate.rating(panel, [7.5, 7.5, 4], rng)
    elif design == "substitution":
        answers = simulate.substitution(replace(panel, answers_each=1), [0.85, 0.6, 0.3], rng)
    else:
        answers = simulate.sorting(design, replace(panel, answers_each=2), 0.3, 0.6, rng)
    table = answers.table
    if design in ("rating", "substitution"):
        table = table.with_columns(pl.col("condition").replace({"0": "people", "1": "clone", "2": "stock"}))
        table = table.with_columns(
            kind=pl.col("condition").replace_strict({"people": "human"}, default="bot")
        )
    if design == "substitution":
        table = table.with_columns(swapped=pl.col("condition") == "clone")
    for name in (name for name in table.columns if name.endswith("detector")):
        is_bot = pl.col(name.replace("detector", "kind")) == "bot"
        noise = pl.col(name.replace("detector", "clip")).str.slice(-1).cast(pl.Int64) / 16
        table = table.with_columns((0.4 * is_bot + noise).alias(name))
    return replace(answers, **{"table": table, "title": "Who boxes best?", **_beside(judges, rng), **changes})


def findings_of(answers):
    return analyse(answers, reasons=assign_themes(answers, THEMES, None))


def _pairs(panel, rng):
    parts = []
    for bot, share in (("stock", 0.8), ("clone", 0.52)):
        table = simulate.pairwise(panel, share, rng).table
        parts.append(
            table.with_columns(
                pl.col("first", "second", "chosen").replace({"human": "people", "bot": bot}),
                (bot + pl.col("trial", "first_clip", "second_clip")).name.keep(),
                reason=rng.choice(REASONS, len(table)),
                reason_for=rng.choice(["human", "bot"], len(table)),
                sureness=rng.integers(1, 6, len(table)),
            )
        )
    return simulate.make_answers("pairwise", **pl.concat(parts).to_dict())


def _beside(count, rng):
    asked = [
        ("experience", "How often do you play?", "choice", ["Never", "Monthly", "Most days"]),
        ("age", "How old are you?", "number", ["19", "24", "41"]),
        ("changed", "A player suddenly behaved differently.", "scale", list("1234567")),
        ("strange", "Did you notice anything strange?", "text", REASONS),
    ]
    names = [str(judge) for judge in range(count)]
    questions = [(judge, *about, str(rng.choice(options))) for judge in names for *about, options in asked]
    judges = [
        {"judge": judge, "seconds": 400.0, "finished": judge != "5"}
        | {"excluded": "failed a check" if judge == "7" else None}
        for judge in names
    ]
    models = [
        (judge, int(n), n / 400, 0.5 + n / 4000, 0.4) for judge in names for n in [rng.uniform(99, 999)]
    ]
    return {
        "questions": pl.DataFrame([dict(zip(QUESTIONS, row, strict=False)) for row in questions], QUESTIONS),
        "judges": pl.DataFrame(judges, JUDGES),
        "models": pl.DataFrame(models, MODELS, orient="row"),
    }

"""The file that a new study starts from."""

import json
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from jinja2 import StrictUndefined, Template

from playalike.studies.analysis.size import usual_answers
from playalike.studies.analysis.themes import THEMES
from playalike.studies.answers import Design
from playalike.studies.plan import VERSION


def render_template(
    design: Design, seed: int, conditions: int, play: Mapping[str, Any] | None, interview: bool
) -> str:
    """`play` has the `game`, whether it `has_rounds`, its `length`, and any `opponents`."""
    pairs = conditions * (conditions - 1) // 2
    trials = usual_answers(design, conditions) * {"pairwise": pairs, "rating": conditions}.get(design, 1)
    text = (files(__package__) / "study.toml.jinja").read_text("utf-8")
    blank: Template = Template(text, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    return blank.render(
        version=VERSION,
        design=design,
        seed=seed,
        trials=max(trials, 1),
        play=play,
        interview=interview,
        themes=THEMES,
        toml=_toml,
    )


def _toml(value: object) -> str:
    """JSON's text and lists are TOML's too, but for one character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")

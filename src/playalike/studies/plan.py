"""The study's file: what the researcher decides."""

import re
import tomllib
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from playalike.core.errors import InputError, check_version, listing
from playalike.io.readers.text import decode
from playalike.live.rooms.plan import RoomPlan
from playalike.studies.analysis.terms import Terms
from playalike.studies.answers import Design
from playalike.studies.questions import Points, Question, Words

FILE, VERSION = "study.toml", 1
FEWEST_FAILED_CHECKS = 2
"""Prolific allows a rejection only after so many, in a study of five minutes or more."""
_PROLIFIC = "https://app.prolific.com/submissions/complete?cc="


def _address(given: str) -> str:
    if re.fullmatch(r"https?://\S+", given):
        return given
    if re.search(r"[:/\s]", given):
        raise ValueError("give a completion code, or an address that starts with https://")
    return given and _PROLIFIC + quote(given)


Address = Annotated[str, AfterValidator(_address)]
Count = Annotated[int, Field(ge=1)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


class Prolific(_Section):
    """The names of the link's parameters, and where a judge is sent at the end."""

    participant: Words = "PROLIFIC_PID"
    study: Words = "STUDY_ID"
    session: Words = "SESSION_ID"
    completed: Address = ""
    declined: Address = ""
    inattentive: Address = ""

    @property
    def is_used(self) -> bool:
        return bool(self.completed)

    def build_link(self, address: str) -> str:
        """The link for judges. Prolific fills in its placeholders."""
        if not self.is_used:
            return address
        ids = {self.participant: "PROLIFIC_PID", self.study: "STUDY_ID", self.session: "SESSION_ID"}
        return f"{address}?" + "&".join(quote(name) + "={{%" + value + "%}}" for name, value in ids.items())


class Texts(_Section):
    consent: Words
    debrief: Words
    welcome: str = ""
    instructions: str = ""
    """In place of the design's own."""


class RatingScale(_Section):
    """What a bot is rated on."""

    items: Annotated[dict[Words, Words], Field(min_length=1)]
    points: Points = 10
    ends: tuple[str, str] = ("Nothing like a person", "Just like a person")


class Play(RoomPlan):
    method: Literal["dpbm", "personal"] = "dpbm"
    opponents: dict[Words, Words] = Field(default_factory=dict)
    """For each condition that is rated, its agent."""


class Plan(_Section):
    format: int = VERSION
    design: Design
    title: Words
    seed: int = 0
    covert: bool = False
    """Whether consent is asked afterwards."""
    trials: Annotated[int, Field(ge=1, le=500)]
    most_clips: Count = 30
    most_judges: Count = 2000
    practice: bool = True
    must_watch: bool = True
    attention_checks: Annotated[int, Field(ge=0, le=20)] = 0
    about: list[Question] = []
    """Asked together, once consent is given."""
    interview: list[Question] = []
    """Asked one a page, after the trials but before the last guesses at who was a bot."""
    afterwards: list[Question] = []
    """Asked one a page, after the trials."""
    texts: Texts
    rating: RatingScale | None = None
    play: Play | None = None
    prolific: Prolific = Prolific()
    analysis: Terms = Terms()
    exclude: dict[Words, Words] = {}
    """The codes of judges whom analysis leaves out, each with the reason."""
    themes: dict[Words, list[Words]] | None = None

    @model_validator(mode="after")
    def _fits_its_design(self) -> Self:
        names = Counter(question.name for question in (*self.about, *self.interview, *self.afterwards))
        if twice := [name for name, count in names.items() if count > 1]:
            raise ValueError(f"two questions have the name {listing(twice)}")
        if self.design == "rating" and self.rating is None:
            raise ValueError("a rating study needs [rating], with its items")
        if self.design == "substitution" and self.play is None:
            raise ValueError("a substitution study needs [play], with its game")
        if self.play is not None and self.design not in ("rating", "substitution"):
            raise ValueError(f"judges only watch in a {self.design} study, so take out [play]")
        if self.design == "rating" and self.play and (self.play.fork or not self.play.opponents):
            raise ValueError("to be rated in play, [play] needs opponents and no fork")
        return self


def read_plan(folder: Path) -> Plan:
    path = folder / FILE
    try:
        entries = tomllib.loads(decode(str(path), path.read_bytes())[0])
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror}. Name a folder that `playalike study new` made."
        ) from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = 'Text goes in straight quotes, as in "this", and each question on one line.'
        raise InputError(f"{path} is not TOML: {error}. {hint}") from None
    if isinstance(version := entries.get("format"), int):
        check_version(path, version, VERSION)
    try:
        return Plan.model_validate(entries)
    except ValidationError as error:
        raise InputError(
            "\n".join(f"{path}: {_describe_error(fault)}." for fault in error.errors()[:5])
        ) from None


def _describe_error(fault: Any) -> str:
    place = " ".join(f"number {part + 1}" if isinstance(part, int) else part for part in fault["loc"])
    if len(fault["loc"]) > 1 and (stray := fault["loc"][1]) in Plan.model_fields.keys() - {"seed"}:
        return f'"{stray}" stands under [{fault["loc"][0]}]. Move it above the first [heading]'
    if fault["type"] == "string_type" and isinstance(fault["input"], int | float):
        return f'"{place}" is text, so put it in quotes'
    if fault["type"] == "extra_forbidden":
        return f'there is no setting "{place}". Check its spelling, and the [heading] that it stands under'
    if fault["type"] == "missing":
        return f'"{place}" is missing'
    cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    return f'in "{place}", {cause[0].lower()}{cause[1:]}' if place else str(cause)

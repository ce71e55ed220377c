"""Something that a judge is asked, by us or by the researcher, and what counts as an answer."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from playalike.core.errors import InputError

LONGEST_TEXT = 5000
Value = str | int | float
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Option = Annotated[Words, BeforeValidator(lambda given: str(given) if type(given) in (int, float) else given)]
Points = Annotated[int, Field(ge=2, le=11)]


class Question(BaseModel):
    """With `options` it is a choice, with `points` a scale, with `range` a number, and otherwise open."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
    name: Words
    text: Words
    options: Annotated[list[Option], Field(min_length=1)] | None = None
    points: Points | None = None
    ends: tuple[str, str] | None = None
    """What the lowest and the highest point of a scale mean."""
    range: tuple[float, float] | None = None
    required: bool = False

    @model_validator(mode="after")
    def _is_of_one_form(self) -> Self:
        if sum(part is not None for part in (self.options, self.points, self.range)) > 1:
            raise ValueError("give only one of options, points and range")
        if self.ends and not self.points:
            raise ValueError("ends are for a scale, so add points = 7 or the like")
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("a range is the least and then the most")
        if self.options and len(set(self.options)) < len(self.options):
            raise ValueError("an option is there twice")
        return self

    @property
    def form(self) -> Literal["choice", "scale", "number", "text"]:
        return "choice" if self.options else "scale" if self.points else "number" if self.range else "text"

    def check(self, value: Any) -> Value | None:
        """The answer as it is kept, or None if there is none and none is needed."""
        if value is None or (isinstance(value, str) and not value.strip()):
            if self.required:
                raise InputError(f"Please answer: {self.text}")
            return None
        is_number = type(value) is int or (type(value) is float and math.isfinite(value))
        if self.options:
            fits, wanted = value in self.options, "one of the options"
        elif self.points:
            fits = type(value) is int and 1 <= value <= self.points
            wanted = f"a whole number from 1 to {self.points}"
        elif self.range:
            fits = is_number and self.range[0] <= value <= self.range[1]
            wanted = f"a number from {self.range[0]:g} to {self.range[1]:g}"
        else:
            fits = isinstance(value, str) and len(value) <= LONGEST_TEXT
            wanted = f"text of up to {LONGEST_TEXT:,} characters"
        if not fits:
            raise InputError(f'"{self.text}" needs {wanted}.')
        # Half of a surrogate pair is valid in a browser's text, and in no file.
        kept: Value = value.strip().encode(errors="replace").decode() if self.form == "text" else value
        return kept

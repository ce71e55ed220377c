"""What to call the two sides of a comparison, and the cautions that any finding about them must carry."""

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from playalike.judge.findings import Findings, Leak
from playalike.report import words

MOST_LEAKS_NAMED = 3
_REFERENCE = {"human": ("person", "people"), "simulated": ("simulated player", "simulated players")}
# Quoted text and dotted names come from the log, so they match whole and stay as they are.
_TERM = re.compile(
    r""""[^"]*"|“[^”]*”|\w+(?:\.\w+)+|\b(?:people(?:['’]s)?|person|candidates?)\b""", re.IGNORECASE
)


@dataclass(frozen=True)
class Sides:
    person: str
    people: str
    candidate: str
    candidates: str

    @property
    def score(self) -> str:
        return "human-likeness" if self.people == "people" else "likeness"

    def reworded(self, sentence: str) -> str:
        """One of the judge's sentences, which always speak of people and candidates."""
        possessive = f"{self.people}’" if self.people.endswith("s") else f"{self.people}’s"
        terms: dict[str, str] = asdict(self) | {"people's": possessive, "people’s": possessive}

        def term(found: re.Match[str]) -> str:
            if (ours := terms.get(found[0].lower())) is None:
                return found[0]
            return ours.capitalize() if found[0][0].isupper() else ours

        return _TERM.sub(term, sentence)


def sides(findings: Findings, candidate: str = "candidate") -> Sides:
    return sides_for(findings["people"]["kind"], candidate)


def sides_for(kind: str, candidate: str = "candidate") -> Sides:
    """The reference players are people only where the log says so."""
    person, people = _REFERENCE.get(kind, ("reference player", "reference players"))
    return Sides(person, people, candidate, f"{candidate}s")


def kept_leaks(findings: Findings) -> list[Leak]:
    return [leak for leak in findings["leaks"] if not leak["left_out"]]


def on_kept_leaks(findings: Findings) -> Iterator[str]:
    if kept := kept_leaks(findings):
        yield (
            f"The detector was allowed to see what gives the answer away for reasons other than play: "
            f"{_columns(kept)}. Run again with that left out."
        )


def cautions(findings: Findings) -> Iterator[str]:
    if left_out := [leak for leak in findings["leaks"] if leak["left_out"]]:
        yield f"Left out, for giving the answer away by something other than play: {_columns(left_out)}."
    if findings["people"]["kind"] == "simulated":
        yield "The reference play is by simulated players, so nothing here is a claim about humans."
    elif findings["people"]["kind"] != "human":
        yield "The log does not say that the reference players are human."


def _columns(leaks: list[Leak]) -> str:
    whole = dict.fromkeys(leak["column"] for leak in leaks if leak["value"] is None)
    partly = dict.fromkeys(leak["column"] for leak in leaks if leak["column"] not in whole)
    names = [f"“{column}”" for column in whole] + [f"part of “{column}”" for column in partly]
    return words.series(names, MOST_LEAKS_NAMED)

"""What to call the two sides of a comparison."""

import re
from dataclasses import asdict, dataclass

from playalike.judge.findings import Findings

_REFERENCE = {"human": ("person", "people"), "simulated": ("simulated player", "simulated players")}
# Quoted text and dotted names come from the log, so they match whole and stay as they are.
_TERM = re.compile(
    r""""[^"]*"|“[^”]*”|\w+(?:\.\w+)+|\b(?:people(?:['’]s)?|person|candidates?)\b""", re.IGNORECASE
)


@dataclass(frozen=True)
class SideNames:
    person: str
    people: str
    candidate: str
    candidates: str

    @property
    def score(self) -> str:
        return "human-likeness" if self.people == "people" else "likeness"

    def reworded(self, sentence: str) -> str:
        """Puts these names in place of "people" and "candidates" in one of the judge's sentences."""
        possessive = f"{self.people}’" if self.people.endswith("s") else f"{self.people}’s"
        terms: dict[str, str] = asdict(self) | {"people's": possessive, "people’s": possessive}

        def term(found: re.Match[str]) -> str:
            if (ours := terms.get(found[0].lower())) is None:
                return found[0]
            return ours.capitalize() if found[0][0].isupper() else ours

        return _TERM.sub(term, sentence)


def name_sides(findings: Findings, candidate: str = "candidate") -> SideNames:
    return name_sides_by_kind(findings["people"]["kind"], candidate)


def name_sides_by_kind(kind: str, candidate: str = "candidate") -> SideNames:
    """The reference players are called people only where the log says that they are."""
    person, people = _REFERENCE.get(kind, ("reference player", "reference players"))
    return SideNames(person, people, candidate, f"{candidate}s")

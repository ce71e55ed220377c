"""Finding a theme's keywords in what a judge wrote."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence

from playalike.core.errors import InputError

Rules = Mapping[str, Sequence[str]]
"""The keywords of each theme: whole words or phrases, with `*` at the end for any ending."""

_DENIAL = (
    r"(?:not|no|never|cannot|without|hardly|rarely|barely|less|lack\w*|(?:is|was|were|do|does|did|ca)nt)"
)
_FILLER = (
    "very that so as too quite really always ever at all a an of any much many more single be seem seemed"
)
_NOT = rf"{_DENIAL}(?: (?:{_FILLER.replace(' ', '|')}|look\w*|ma[kd]e\w*)){{0,3}}"
"""What the word "not" in a keyword stands for, so that "not accurate" finds "wasn't very accurate"."""
_UNSPACED = "([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff])"
"""Scripts with no spaces between words, in which each character counts as one."""


def finder(rules: Rules) -> Callable[[str], list[str]]:
    """Gives a text's themes, in the order of the rules. A keyword inside a longer one does not count."""
    patterns = [
        (theme, _pattern(theme, keyword)) for theme, keywords in rules.items() for keyword in keywords
    ]

    def themes_of(text: str) -> list[str]:
        plain = f" {plain_words(text)} "
        hits = {(theme, *hit.span()) for theme, pattern in patterns for hit in pattern.finditer(plain)}
        spans = {(start, end) for _, start, end in hits}
        found = {
            theme
            for theme, start, end in hits
            if not any(left <= start and end <= right for left, right in spans - {(start, end)})
        }
        return [theme for theme in rules if theme in found]

    return themes_of


def plain_words(text: str) -> str:
    """Without case or accents, and with a single `.` for whatever ends a clause."""
    letters = (letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    plain = re.sub(r"n['’]t\b", " not", "".join(letters).casefold())
    plain = re.sub(_UNSPACED, r" \1 ", re.sub(r"[.,;:!?\n]+", " . ", plain))
    return " ".join(re.findall(r"[^\W_]+|\.", plain))


def _pattern(theme: str, keyword: str) -> re.Pattern[str]:
    stem = keyword.strip().removesuffix("*")
    words = plain_words(stem).split()
    if "*" in stem or not set(words) - {"."}:
        raise InputError(
            f'The theme "{theme}" has the keyword "{keyword}". '
            "Write a word or a phrase, with * only at its end."
        )
    body = " ".join(_NOT if word == "not" and len(words) > 1 else re.escape(word) for word in words)
    ending = r"\w*" if keyword.strip().endswith("*") else ""
    return re.compile(f"(?<= ){body}{ending}(?= )")

"""Matches column names, however they are spelt."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache


@lru_cache(maxsize=65_536)
def fold_name(name: str) -> str:
    """Normalise case and separators, so that `player_id`, `PlayerID` and `Player id` are equal."""
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", "", unicodedata.normalize("NFKC", name).strip().casefold())


def escape_name(name: str) -> str:
    """Put brackets round `*` and `^...$`, which Polars takes for patterns even as the name of a column."""
    return f"({name})" if name == "*" or (name.startswith("^") and name.endswith("$")) else name


def split_words(name: str) -> list[str]:
    return [word.casefold() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+", name)]


def match_names(pattern: str, names: Iterable[str]) -> list[str]:
    """Find the name itself, or else those that differ only in spelling or that its `*` wildcards match."""
    names = list(names)
    if pattern in names:
        return [pattern]
    if "*" not in pattern:
        return [name for name in names if fold_name(name) == fold_name(pattern)]
    wildcard = re.compile(".*".join(map(re.escape, re.split(r"\*+", pattern))), re.IGNORECASE | re.DOTALL)
    return [name for name in names if wildcard.fullmatch(name)]


def select_names(pattern: str, columns: Sequence[str]) -> list[str]:
    """As `match_names`, but the name of a nested object or list selects all the columns in it."""
    return match_names(pattern, columns) or match_names(f"{pattern}.*", columns)


def list_parents(names: Iterable[str]) -> set[str]:
    """The objects that hold these dotted names: `a` and `a.b` for `a.b.c`."""
    return {name[:end] for name in names for end, letter in enumerate(name) if letter == "."}


def word_set(text: str) -> frozenset[str]:
    """For a vocabulary that is written as one string."""
    return frozenset(text.split())

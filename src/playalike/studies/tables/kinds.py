"""Person or bot, from however a table says it: in a verdict, or in the name of a condition."""

from collections.abc import Sequence
from unicodedata import normalize

import polars as pl

from playalike.core.errors import listing, unknown
from playalike.io.names import fold_name, split_words
from playalike.io.normalize.kinds import HUMAN_WORDS, obvious_kind
from playalike.studies.answers import BOT, HUMAN, SIMULATED
from playalike.studies.tables.grid import Grid

_MORE_BOTS = {"llm", "gpt", "chatgpt", "chatbot", "model", "program", "artificial", "algorithm", "bots"}
_NOT_PEOPLE = {"nonhuman", "nothuman", "notahuman", "notaperson"}
_PEOPLE = HUMAN_WORDS | {"humans", "persons", "player", "players", "participant", "user"}
_BESIDE_PEOPLE = {"opponent", "control", "baseline", "play", "expert", "novice", "another"}


def read_kind(column: str, cell: str) -> str | None:
    """The kind that a cell names, or None. Yes and no are read by the column's name."""
    said = set(split_words(normalize("NFKC", cell)))
    if fold_name(cell) in _NOT_PEOPLE or (said & _MORE_BOTS and not said & (_PEOPLE | {"not", "no"})):
        return BOT
    kind = HUMAN if names_people(cell) else obvious_kind(column, cell)
    return kind if kind in (HUMAN, BOT, SIMULATED) else None


def names_people(condition: str) -> bool:
    """True of "Human" and "player 2", but not of "human-like" or "player model"."""
    said = {
        word for word in split_words(normalize("NFKC", condition)) if len(word) > 1 and not word.isdigit()
    }
    return bool(said & _PEOPLE) and said <= _PEOPLE | _BESIDE_PEOPLE


def parse_kinds(grid: Grid, column: str, allowed: Sequence[str] = (HUMAN, BOT)) -> None:
    said = {cell: read_kind(grid.sources[column], cell) for cell in grid[column].drop_nulls().unique()}
    kinds = grid[column].replace_strict(said, default=None, return_dtype=pl.String).cast(pl.String)
    unclear = grid[column].is_not_null() & ~kinds.is_in(allowed).fill_null(False)
    way_out = "Write human or bot. For yes and no, or 1 and 0, put one of those words in the column's name."
    grid.refuse_cells(column, unclear, "could mean a person or a bot", way_out)
    grid.put(**{column: kinds})


def assign_kinds(grid: Grid, kinds: dict[str, str], people: Sequence[str], may_guess: bool) -> None:
    """`kinds` names, for each column of conditions, the column that says who played them."""
    conditions = sorted({name for column in kinds for name in grid[column].drop_nulls()})
    named = [condition for condition in conditions if fold_name(condition) in map(fold_name, people)]
    for name in people:
        if fold_name(name) not in map(fold_name, conditions):
            raise unknown("condition", name, conditions)
    guessed = [condition for condition in conditions if condition in named or names_people(condition)]
    is_guessed = may_guess and any(kind not in grid or grid[kind].has_nulls() for kind in kinds.values())
    for column, kind in kinds.items():
        stated = pl.col(kind) if kind in grid else pl.lit(None, pl.String)
        guess = pl.when(pl.col(column).is_in(guessed)).then(pl.lit(HUMAN)).otherwise(pl.lit(BOT))
        settled = stated.fill_null(guess) if is_guessed else stated
        grid.put(**{kind: pl.when(pl.col(column).is_in(named)).then(pl.lit(HUMAN)).otherwise(settled)})
    if is_guessed and not people:
        taken = f"{listing(guessed)} for people and the other conditions" if guessed else "every condition"
        grid.note("assumed-kinds", f"took {taken} for bots. Name those that people played with --people.")

"""Who is a person and who is a bot, from however the log says it."""

from unicodedata import normalize

import polars as pl

from playalike.core.errors import listing
from playalike.core.plays import KINDS
from playalike.io.cells import quote
from playalike.io.names import split_words
from playalike.io.normalize.reducer import sorted_union
from playalike.io.normalize.rows import Rows

BOT_WORDS = {"bot", "ai", "cpu", "npc", "computer", "agent", "robot", "machine", "scripted", "clone"}
HUMAN_WORDS = {"human", "person", "people", "real"}
_FLAGS = {
    **dict.fromkeys(("1", "1.0", "true", "t", "yes", "y"), True),
    **dict.fromkeys(("0", "0.0", "false", "f", "no", "n"), False),
}


def normalize_kinds(rows: Rows) -> None:
    if "kind" not in rows:
        rows.put(kind=pl.lit("unknown"))
        return
    values = rows.distinct("kind").sort().to_list()
    bots = {_fold(value) for value in rows.options.bot_values}
    if bots:
        kinds = {value: "bot" if _fold(value) in bots else _other_kind(value) for value in values}
        rows.defer("bot values", _note_absent_bot_values, set(values))
    else:
        column = rows.sources["kind"]
        kinds = {value: kind for value in values if (kind := obvious_kind(column, value))}
    if all(kinds.get(value) == value for value in values):
        rows.put(kind=pl.col("kind").fill_null("unknown") if rows["kind"].has_nulls() else pl.col("kind"))
        return
    rows.refuse(
        "kind",
        ~pl.col("kind").is_in(pl.Series(list(kinds), dtype=pl.String).implode()),
        lambda row: f"{quote(row['kind'])} in {rows.label('kind')} could mean a person or a bot.",
        f"say which of {listing(values, 6)} mean a bot with --bot-values",
    )
    rows.put(kind=pl.col("kind").replace(kinds).fill_null("unknown"))


def _note_absent_bot_values(rows: Rows, parts: list[set[str]]) -> None:
    values = sorted_union(parts)
    if absent := [value for value in rows.options.bot_values if _fold(value) not in map(_fold, values)]:
        message = f"{rows.label('kind')} never has {listing(absent)}. Its values are {listing(values)}."
        rows.note("unused-bot-values", message)


def obvious_kind(column: str, value: str) -> str | None:
    value = normalize("NFKC", value).casefold()
    if value in KINDS:
        return value
    if value in _FLAGS:
        about = _find_kind_word(column)
        opposite = {"bot": "human", "human": "bot"}
        return about if about is None or _FLAGS[value] else opposite[about]
    return "human" if value in ("player", "user") else _find_kind_word(value)


def _find_kind_word(text: str) -> str | None:
    words = {word.removeprefix("is") for word in split_words(text)}
    bot, human = bool(words & BOT_WORDS), bool(words & HUMAN_WORDS)
    if bot == human or words & {"not", "non", "no"}:
        return None
    return "bot" if bot else "human"


def _fold(value: str) -> str | bool:
    return _FLAGS.get(value.casefold(), value.casefold())


def _other_kind(value: str) -> str:
    return value.casefold() if value.casefold() in ("simulated", "unknown") else "human"

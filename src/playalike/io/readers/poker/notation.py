"""From the text of a file to hands whose fields can be trusted."""

import re
import tomllib
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from pokerkit import HandHistory

from playalike.io import limits
from playalike.io.cells import quote

_BETS = {"NT": ("min_bet",), "FT": ("small_bet", "big_bet")}
_MOST_PLAYERS = 23
_MOST_ACTIONS = 1000
_MOST_CHARACTERS = 256 * 1024
_MOST_CHIPS = 10**15
_HEADING = re.compile(r"^[ \t]*\[([\w\"' -]+)\][ \t]*(?:#.*)?$", re.MULTILINE)
_VARIANT = re.compile(r"^[ \t]*variant\b", re.MULTILINE)
# tomllib's work grows with the square of a dotted key's length.
_DEEP_KEY = re.compile(rf"""(?:\.(?:"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'|[\w \t-])++){{{limits.NESTING}}}""")


class HandText(NamedTuple):
    """The text of one hand."""

    heading: str | None
    """None where the hand has its file to itself."""
    text: str
    lines_before: int = 0


class BadHandError(Exception):
    """Says what is wrong with a hand, and leaves where it is to the caller."""


def split_hands(text: str) -> Iterator[HandText]:
    headings = list(_HEADING.finditer(text))
    if not headings or _VARIANT.search(text, 0, headings[0].start()):
        yield HandText(None, text)
        return
    lines = text.count("\n", 0, headings[0].end())
    ends = [*(heading.start() for heading in headings[1:]), len(text)]
    for heading, end in zip(headings, ends, strict=True):
        own = text[heading.end() : end]
        yield HandText(heading[1].strip("\"' "), own, lines)
        lines += own.count("\n")


def parse_hand(passage: HandText) -> HandHistory:
    fields = _parse_toml(passage)
    variant = _require(fields, "variant")
    if not isinstance(variant, str) or variant not in _BETS:
        raise BadHandError(
            f"the variant {quote(variant)} cannot be read, only Texas hold'em: "
            "no-limit (NT) and fixed-limit (FT)."
        )
    stacks = _require_list(fields, "starting_stacks")
    if not 2 <= len(stacks) <= _MOST_PLAYERS:
        raise BadHandError(f'"starting_stacks" must list 2 to {_MOST_PLAYERS} players, not {len(stacks):,}.')
    actions = _require_list(fields, "actions")
    if len(actions) > _MOST_ACTIONS or not all(isinstance(action, str) for action in actions):
        raise BadHandError(f'"actions" must be at most {_MOST_ACTIONS:,} texts such as "p1 cbr 200".')
    by_player = ["antes", "blinds_or_straddles", "starting_stacks", *fields.keys() & {"finishing_stacks"}]
    amounts: dict[str, Any] = {
        key: [_check_amount(key, item) for item in _require_list(fields, key, len(stacks))]
        for key in by_player
    }
    amounts |= {key: _check_amount(key, _require(fields, key)) for key in _BETS[variant]}
    return HandHistory(
        variant=variant,
        ante_trimming_status=fields.get("ante_trimming_status") is True,
        actions=actions,
        players=_read_names(fields, len(stacks)),
        **amounts,
    )


def _parse_toml(passage: HandText) -> dict[str, Any]:
    if len(passage.text) > _MOST_CHARACTERS:
        raise BadHandError(f"the hand is longer than the limit of {_MOST_CHARACTERS // 1024} kB.")
    try:
        if _DEEP_KEY.search(passage.text):
            raise RecursionError
        return tomllib.loads(passage.text, parse_float=Decimal)
    except RecursionError:
        raise BadHandError(f"fields are nested deeper than the limit of {limits.NESTING} levels.") from None
    except (ValueError, ArithmeticError) as error:
        cause = re.sub(r"(?<=at line )\d+", lambda line: str(int(line[0]) + passage.lines_before), str(error))
        raise BadHandError(f"this is not TOML, or it is cut short: {cause}.") from None


def _require(fields: dict[str, Any], key: str) -> Any:
    if key not in fields:
        raise BadHandError(f'"{key}" is missing.')
    return fields[key]


def _require_list(fields: dict[str, Any], key: str, players: int | None = None) -> list[Any]:
    items = _require(fields, key)
    if not isinstance(items, list) or players not in (None, len(items)):
        raise BadHandError(
            f'"{key}" must be a list{f" of {players}, one for each player" if players else ""}.'
        )
    return items


def _check_amount(key: str, item: object) -> int | Decimal:
    """Chips. A stack that is not known is written as infinite."""
    if isinstance(item, int | Decimal) and not isinstance(item, bool):
        size = Decimal(item).copy_abs()
        if size.is_infinite() and key.endswith("stacks"):
            return item
        if size.is_finite() and (not size or 1 / _MOST_CHIPS < size < _MOST_CHIPS):
            return item
    raise BadHandError(f'{quote(item)} in "{key}" is not an amount of chips.')


def _read_names(fields: dict[str, Any], count: int) -> list[str] | None:
    if "players" not in fields:
        return None
    names = _require_list(fields, "players", count)
    if not all(isinstance(name, str | int) for name in names):
        raise BadHandError('"players" must be a list of names.')
    return [str(name).strip() for name in names]

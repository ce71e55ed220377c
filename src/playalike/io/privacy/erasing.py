"""Taking one player out of the recordings and models that we wrote.

Their own rows go. Where other players' data names them, they get an alias that leads nowhere.
"""

import hmac
import json
import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl

from playalike._util import bundle
from playalike._util.files import replacing
from playalike.core.encoding.order import ORDER
from playalike.io.privacy.mentions import find_mentions, fold, is_too_short
from playalike.io.privacy.people import People
from playalike.io.privacy.renaming import FieldValues, Renaming
from playalike.io.privacy.searching import NameSearch
from playalike.io.readers import journal, parquet
from playalike.io.readers.description import check_not_newer

_SECRET = secrets.token_bytes(32)
"""It is never stored, so aliases agree among the files of one run and cannot be traced afterwards."""


def make_renaming(player: str, survey: FieldValues) -> Renaming:
    code = hmac.digest(_SECRET, player.encode(), "sha256")
    # A column of numeric ids must stay one.
    alias = str(10**9 + int.from_bytes(code) % 10**9) if player.isdecimal() else f"gone-{code.hex()[:10]}"
    return Renaming(survey, lambda name: alias if name == player else name, is_stored=True)


def rename_in_document(document: Any, player: str, others: Iterable[str] = ()) -> Any:
    """`others` are players whose names must stay, however like theirs."""
    survey = FieldValues([player, *others])
    survey.add_document(document)
    return make_renaming(player, survey).rename_document(document)


def rename_in_model(kind: bundle.BundleFormat, folder: Path, player: str) -> bool:
    """Whether it named them, as the values of a choice of opponents do."""
    description, tensors = bundle.read(kind, folder)
    renamed = rename_in_document(description, player, description.get("players", ()))
    if renamed != description:
        bundle.write(kind, folder, renamed, tensors)
    return bool(renamed != description)


def erase_player(path: Path, player: str) -> int | None:
    """How many rows went, or None unless the file is our own Parquet or journal. An emptied one goes too."""
    if path.suffix == journal.SUFFIX:
        return _erase_in_journal(path, player)
    if (metadata := parquet.read_own_metadata(path)) is None:
        return None
    if not (is_too_short(player) or NameSearch(player).finds(path)):
        return 0
    with parquet.refusing_damage(str(path)):
        table = pl.read_parquet(path.read_bytes())
        kept = table.filter(pl.col("player") != player)
    if kept.is_empty() and table.height:
        path.unlink()
        return table.height
    documents = {key: _parse(text) for key, text in metadata.items()}
    survey = FieldValues([player, *table["player"].unique()])
    survey.add_document(list(documents.values()))
    survey.add_table(table)
    if _is_namesake(player, set(table["player"].unique()), table["episode"].unique(), survey):
        return 0
    renaming = make_renaming(player, survey)
    kept = renaming.rename_table(kept)
    changed = {key: new for key, old in documents.items() if (new := renaming.rename_document(old)) != old}
    if changed or not kept.equals(table):
        with replacing(path) as scratch:
            kept.write_parquet(scratch, metadata=metadata | {k: json.dumps(v) for k, v in changed.items()})
    return table.height - kept.height


def _erase_in_journal(path: Path, player: str) -> int | None:
    with path.open("rb") as file:
        if file.read(len(journal.MARK)) != journal.MARK.encode():
            return None
        first, *lines = file.read().rstrip(b"\n").split(b"\n")
    check_not_newer(path, first)
    # The last line may be torn.
    rows = [row for row in map(_parse, lines) if isinstance(row, dict) and row.keys() >= {*ORDER, "player"}]
    gone = {(row["episode"], row["step"], row["seat"]) for row in rows if row["player"] == player}
    kept = [row for row in rows if row["player"] != player]
    if not kept and (rows or any(player.encode() in line for line in lines)):
        path.unlink()
        return len(gone)
    survey = FieldValues([player, *(row["player"] for row in rows)])
    survey.add_document(description := _parse(first))
    for row in rows:
        survey.add_row(row)
    if _is_namesake(player, {row["player"] for row in rows}, {row["episode"] for row in rows}, survey):
        return 0
    renaming = make_renaming(player, survey)
    renamed = [renaming.rename_document(description), *renaming.rename_rows(kept)]
    if renamed != [description, *rows] or (len(rows) < len(lines) and player.encode() in lines[-1]):
        with replacing(path) as scratch:
            text = journal.MARK + "".join(f"{json.dumps(line)}\n" for line in renamed)
            scratch.write_bytes(text.encode())
    return len(gone)


def _is_namesake(name: str, players: set[str], episodes: Iterable[str], survey: FieldValues) -> bool:
    """Where they never played, "dragon" or 7 is someone only in a column of people, or a match's name."""
    if name in players or not ((name.isalpha() and name.islower()) or is_too_short(name)):
        return False
    if not is_too_short(name) and any(list(find_mentions(str(each), fold(name))) for each in episodes):
        return False
    people = People(players, survey.values, survey.controls & survey.values.keys(), is_wary=True)
    return fold(name) not in map(fold, people.names)


def _parse(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return None

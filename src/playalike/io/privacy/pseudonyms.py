"""Players' names as keyed hashes: the same name always gives the same pseudonym, but only with the key."""

import hmac
import os
import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import polars as pl
from platformdirs import user_config_path

from playalike.core.errors import InputError, Note, listing
from playalike.core.spec import ROLES, Spec
from playalike.io import limits
from playalike.io.privacy.people import may_name_someone
from playalike.io.privacy.renaming import FieldValues, Renaming

KEY_VARIABLE = "PLAYALIKE_PSEUDONYM_KEY"
_DIGITS = 12


class Pseudonymiser:
    """It first looks through all of a log's tables, so that each part is treated as the whole would be."""

    def __init__(self, players: Iterable[str], spec: Spec, tables: Iterable[pl.DataFrame]) -> None:
        self._key, self._origin = _load_key()
        survey, self._spec = FieldValues(players), spec
        survey.add_document(spec.to_json())
        for table in tables:
            survey.add_table(table)
        self._players = list(survey.players)
        self._renaming = Renaming(survey, cache(partial(_hash, self._key, "player")), is_stored=False)
        ids = filter(
            self._renaming.holds_people, (c for role in ROLES if role != "act" for c in spec.columns(role))
        )
        self._dropped = [column for column in ids if len(self._renaming.list_values(column)) > limits.CHOICES]
        """Numeric ids, which as text have more values than a choice may."""

    def rename_table(self, table: pl.DataFrame) -> pl.DataFrame:
        # Files, and so episodes, are often named after who played.
        episodes = table["episode"].unique()
        telling = {*episodes.filter(episodes.str.contains_any(self._players, ascii_case_insensitive=True))}
        telling.update(filter(may_name_someone, episodes))
        telling.update(self._renaming.people.find([name for name in episodes if name not in telling]))
        hashed = table["episode"].replace({name: _hash(self._key, "episode", name) for name in telling})
        table = table.select(table[name] for name in table.columns if name not in self._dropped)
        renamed = self._renaming.rename_table(table.drop("episode"))
        return renamed.insert_column(table.get_column_index("episode"), hashed)

    def rename_spec(self) -> Spec:
        renaming, old = self._renaming, self._spec.to_json()
        old |= {role: [f for f in old[role] if f"{role}.{f['name']}" not in self._dropped] for role in ROLES}
        new = renaming.rename_document(old)

        def update_values(before: list[Any], after: list[Any], prefix: str) -> None:
            for place, (was, now) in enumerate(zip(before, after, strict=True)):
                if "of" in was:
                    continue
                if renaming.holds_people(prefix + was["name"]) and "values" not in was:
                    after[place] = {"name": now["name"], "values": renaming.list_values(prefix + was["name"])}
                elif now.get("values", ()) != list(was.get("values", ())) and "values" in now:
                    # The old order was that of the real names.
                    now["values"] = sorted(now["values"])

        for role in ROLES:
            update_values(old[role], new[role], "")
        for was, now in zip(old.get("lists", ()), new.get("lists", ()), strict=True):
            update_values(was["fields"], now["fields"], f"{was['name']}.")
        return Spec.from_json(new)

    def rename_notes(self, notes: Iterable[Note]) -> list[Note]:
        """Rename the people in the notes, and add a note on what was renamed."""
        people = self._renaming.people
        message = f"Names are replaced by hashes, keyed with {self._origin}. Keep that key private."
        if people.columns:
            columns = sorted(map(self._renaming.rename_column, people.columns))
            message += f" These fields are taken to hold names too: {listing(columns)}."
        if people.game_words or people.field_words:
            places = listing([*sorted(people.game_words), *["fields' names"] * bool(people.field_words)])
            message += f" A player's name is taken for one of the game's own words, and kept, in: {places}."
        if self._dropped:
            cause = f"{listing(self._dropped)} has more than {limits.CHOICES:,} people, so it is not used."
            notes = [*notes, Note("too-many-values", cause)]
        renamed = (replace(note, message=self._renaming.rename_text(_unquote(note))) for note in notes)
        return [*renamed, Note("pseudonymised", message)]


def find_pseudonyms(name: str) -> list[str]:
    """What the name may have become on this machine. No key is made."""
    keys = [os.fsencode(os.environ.get(KEY_VARIABLE, ""))]
    with suppress(OSError):
        keys.append(_locate_key().read_bytes().strip())
    return [_hash(key, "player", name) for key in dict.fromkeys(keys) if key]


def _unquote(note: Note) -> str:
    """Remove quoted cells from a note on skipped rows, which may name someone who is in no other row."""
    return (
        re.sub(r': ".*?" in ', ": a cell in ", note.message) if note.code == "skipped-rows" else note.message
    )


def _hash(key: bytes, prefix: str, name: str) -> str:
    return f"{prefix}-{hmac.digest(key, name.encode(), 'sha256').hex()[:_DIGITS]}"


def _locate_key() -> Path:
    return user_config_path("playalike") / "pseudonym.key"


def _load_key() -> tuple[bytes, str]:
    if given := os.environ.get(KEY_VARIABLE):
        return os.fsencode(given), f"the variable {KEY_VARIABLE}"
    path = _locate_key()
    try:
        if not path.exists() or not path.read_bytes().strip():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
            path.write_text(secrets.token_hex(32))
        return path.read_bytes().strip(), str(path)
    except OSError as error:
        raise InputError(
            f"The key for pseudonyms cannot be kept in {path}: {error.strerror}. "
            f"Set the variable {KEY_VARIABLE} to a secret of your own."
        ) from None

"""How bad input and doubtful input are reported."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

_DIGITS = re.compile(r"\d+")


class InputError(ValueError):
    """Input that cannot be used. The message names the place, the cause and the way out."""


class NewerFormatError(InputError):
    """The file is sound, so it must never be repaired, replaced or passed over as damaged."""


def check_version(what: object, found: int, known: int) -> None:
    """Before anything else in a stored file is looked at, since any of it may have changed."""
    if found > known:
        raise NewerFormatError(
            f"{what} was written by a newer playalike (format {found}; this one reads up to {known}). "
            "Upgrade playalike."
        )


@dataclass(frozen=True)
class Note:
    """Something the user should know, which did not stop the work."""

    code: str
    message: str


def tell(notes: Iterable[Note]) -> None:
    """Log each note as a warning, which Python and the command line both show on standard error."""
    for note in notes:
        logging.getLogger("playalike").warning("%s", note.message)


def listing(items: Iterable[object], most: int = 12) -> str:
    """Items for a message, cut short where there are many."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def likely_meant(value: object, known: Iterable[object]) -> str | None:
    """The known word that this one is probably a misspelling of. "slot3" is not one of "slot2"."""
    if not isinstance(value, str):
        return None
    spelt = value.casefold()
    words = {word.casefold(): word for word in known if isinstance(word, str)}
    words = {key: word for key, word in words.items() if _DIGITS.findall(key) == _DIGITS.findall(spelt)}
    close = get_close_matches(spelt, words, n=1, cutoff=0.75) or [
        key for key in words if sorted(key) == sorted(spelt)
    ]
    return words[close[0]] if close else None


def unknown(what: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among the known ones."""
    names = [str(item) for item in known]
    close = get_close_matches(str(name), names, n=1)
    hint = f' Did you mean "{close[0]}"?' if close else ""
    choices = f" Choose from: {listing(names)}." if names else ""
    return InputError(f'There is no {what} "{name}".{hint}{choices}')

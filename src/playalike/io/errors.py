"""Errors and note codes that several stages of reading share. It imports nothing heavy."""

from collections.abc import Sequence

from playalike.core.errors import InputError, counted

NO_DECISIONS = "no-decisions"
"""The code of a note by which a sheet says why its file, though sound, has no rows."""
MIXED_GAMES = "mixed-games"


class NotALogError(InputError):
    """The file holds something other than play. Among logs in a folder, it is passed over."""


class NoDecisionsError(InputError):
    """The files were read, and nobody decides anything in them."""


class UnmappedError(InputError):
    """No column is known to say who played, what they did, or when."""

    def __init__(self, place: str, lacking: Sequence[str], advice: str = "", in_shell: str = "") -> None:
        super().__init__(place, lacking, advice, in_shell)
        self.place = place
        cause = f"{place}: no column is known to say {' or '.join(lacking)}."
        self._message = cause + advice
        self.in_shell = cause + in_shell
        """The message without the call for Python."""

    def __str__(self) -> str:
        return self._message


def empty_file_error(name: str) -> NotALogError:
    return NotALogError(f"{name} is empty. Check that the log was saved.")


def check_salvage(fault: str, advice: str, whole: int, noun: str, salvage: bool) -> None:
    """Refuse a damaged recording, unless the `whole` records before the damage are to be salvaged."""
    if not (whole and salvage):
        way = f", or read the {counted(whole, noun)} before it with --salvage" if whole else ""
        raise InputError(f"{fault} {advice}{way}.") from None

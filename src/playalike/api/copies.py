"""How many copies of a game a job runs at once."""

from collections.abc import Iterator
from contextlib import contextmanager

from playalike.core.errors import InputError, Note, counted, tell
from playalike.core.game import Game
from playalike.sim.registry import find_game

USUAL_COPIES = 24
"""Of an environment. With fewer, the clones' own step is most of the time."""


def check_copies(copies: int | None) -> None:
    if copies is not None and (isinstance(copies, bool) or not isinstance(copies, int) or copies < 1):
        raise InputError(f"--copies must be a whole number, 1 or more, not {copies!r}.")


@contextmanager
def open_game(game: str | Game | None, copies: int | None) -> Iterator[Game | None]:
    """The game, held to so many matches at once and closed afterwards. Its own limit is never raised."""
    check_copies(copies)
    if game is None:
        if copies:
            raise InputError("--copies limits the copies of a game. Name one with --game, or leave it out.")
        yield None
        return
    rules = find_game(game)
    stated, usual = rules.copies, None if rules.is_pure else USUAL_COPIES
    rules.copies = min(filter(None, (copies, stated)), default=usual)
    if rules.copies and rules.copies != stated and not rules.is_pure:
        count = counted(rules.copies, "copy", "copies")
        tell([Note("copies", f"Up to {count} of {rules.name} will run at once. --copies N changes that.")])
    try:
        yield rules
    finally:
        rules.copies = stated
        rules.close()

"""Tries a guess on a sample, and changes it until the sample can be read."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from playalike.core.errors import InputError, counted
from playalike.io.normalize.rows import Rows
from playalike.io.options import LogOptions, flag
from playalike.io.suggestions.guessing import Guess

_MOST_TRIALS = 40
_FEW_BAD_ROWS = 0.02
_LIKELY_ANSWERS = {"decimal": "point", "order": "rows"}
_DOUBTFUL_FIRST = ("step", "time", "seat", "round", "kind", "reward", "team", "episode", "player")


class TrialRead(NamedTuple):
    guess: Guess
    error: str | None = None
    skipped: str | None = None
    """What `--skip-bad-rows` is there for."""


def repair_guess(guess: Guess, read: Callable[[LogOptions], Rows], rows: int) -> TrialRead:
    """Keeps only changes that get past an error. If none get past all, the guess stays, with its error."""
    trials = 0

    def attempt(guess: Guess) -> TrialRead:
        nonlocal trials
        trials += 1
        try:
            bad = read(guess.options).bad
        except InputError as error:
            return TrialRead(guess, str(error))
        if not bad or guess.given.skips_bad_rows:
            return TrialRead(guess)
        count = sum(each.number for each in bad)
        if count > max(1, rows * _FEW_BAD_ROWS) and not all(each.stage < 0 for each in bad):
            return TrialRead(guess, str(max(bad, key=lambda each: each.number).error()))
        return TrialRead(guess, skipped=f"{counted(count, 'row')}, such as {bad[0].example}")

    def search(outcome: TrialRead) -> TrialRead | None:
        if outcome.error is None:
            return outcome
        tried = (
            attempt(other)
            for other in _propose_changes(outcome.guess, outcome.error)
            if trials < _MOST_TRIALS
        )
        return next(filter(None, (search(each) for each in tried if each.error != outcome.error)), None)

    first = attempt(guess)
    return search(first) or first


def _propose_changes(guess: Guess, error: str) -> Iterator[Guess]:
    """Yield changes to try, the smallest first: what the error suggests, then dropping what it names."""
    options = guess.options
    for option, value in _LIKELY_ANSWERS.items():
        if f"{flag(option)} {value}" in error:
            yield guess.setting(**{option: value})
    if "--skip-bad-rows" in error and not options.skips_bad_rows:
        yield guess.setting(skip_bad_rows=True)
    if "skip_bad_rows" in guess.settings:
        guess = guess.setting(skip_bad_rows=False)
    keys = [option for option in _DOUBTFUL_FIRST if option in guess.keys]
    named = [o for o in keys if f"{o} " in error or any(f'"{name}"' in error for name in guess.keys[o])]
    yield from map(guess.without_key, named)
    fields = [*guess.roles, *(name for mask in guess.masks.values() for name in mask)]
    for name in (name for name in fields if f'"{name}"' in error or f'.{name}"' in error):
        if "--choice" in error and name not in options.choice and "," not in name:
            yield guess.setting(choice=(*options.choice, name))
        yield guess.without_field(name, "cannot be read")
    yield from (guess.without_key(option) for option in keys if option not in named)

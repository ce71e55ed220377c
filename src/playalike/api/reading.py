"""`read` and `stream`, which open logs under a game's rules if one is named."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from inspect import Parameter, cleandoc, signature
from pathlib import Path
from typing import Any, TypeVar

from playalike.core.errors import tell
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.core.streamed import StreamedPlays
from playalike.io.loading.sheets import Source
from playalike.io.options import LogOptions
from playalike.io.reading import read_plays, stream_plays
from playalike.sim.registry import find_game

Opened = TypeVar("Opened", Plays, StreamedPlays)
Function = TypeVar("Function", bound=Callable[..., Any])


def _show_options(function: Function) -> Function:
    """Put the log options in the signature and the docstring, for `help` and for completion."""
    own = signature(function)
    options = [option for option in fields(LogOptions) if option.name not in own.parameters]
    added = (Parameter(option.name, Parameter.KEYWORD_ONLY, default=option.default) for option in options)
    function.__signature__ = own.replace(parameters=[*list(own.parameters.values())[:-1], *added])  # type: ignore[attr-defined]
    described = (f"\n    {option.name}: {option.metadata['help']}" for option in fields(LogOptions))
    function.__doc__ = f"{cleandoc(function.__doc__ or '')}\n\nOptions:{''.join(described)}"
    return function


@_show_options
def read(
    source: Source | Sequence[Source],
    *,
    map: str | Path | None = None,
    game: str | Game | None = None,
    **options: Any,
) -> Plays:
    """Read play logs: a file, a folder, a glob, a URL, a Polars or pandas table, or a list of these.

    A table with the standard column names needs no options. Those that take several names take a list,
    or one string with commas. `map` is a TOML file of options; those given here win.

    Whatever was assumed or left out is in the result's `notes`, and is logged as a warning.
    An InputError gives the file, the line, the cause and the way out.
    """
    return _open(read_plays, source, LogOptions.of(options, map), game)


@_show_options
def stream(
    source: Source | Sequence[Source],
    *,
    map: str | Path | None = None,
    game: str | Game | None = None,
    **options: Any,
) -> StreamedPlays:
    """As `read`, for a log that may be larger than memory.

    Its decisions are kept in the system's temporary folder for as long as the result lasts.
    """
    return _open(stream_plays, source, LogOptions.of(options, map), game)


def _open(
    reader: Callable[[Source | Sequence[Source], LogOptions, Game | None], Opened],
    source: Source | Sequence[Source],
    options: LogOptions,
    game: str | Game | None,
) -> Opened:
    game = game or options.game
    plays = reader(source, options, find_game(game) if game else None)
    already_told = source.notes if isinstance(source, Plays | StreamedPlays) else ()
    tell(note for note in plays.notes if note not in already_told)
    return plays

"""The options of every command that reads logs or shares out its work."""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import Field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, overload

import typer

from playalike.core.errors import tell
from playalike.io.options import LogOptions, flag

if TYPE_CHECKING:
    from playalike.core.game import Game
    from playalike.core.plays import Plays
    from playalike.core.streamed import StreamedPlays

Jobs = Annotated[int, typer.Option(metavar="N", help="Share the work among N processes; 0 is one a core.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Share it through a Dask scheduler.")]
__all__ = ["LogOptions", "Logs", "open_logs", "read_logs", "with_log_options"]
_PANEL = "Reading logs"
Command = Callable[..., None]
Logs = Annotated[
    list[Path],
    typer.Argument(metavar="LOG", help="Files, folders or archives of tables, recordings or replays."),
]
_MAP = inspect.Parameter(
    "map",
    inspect.Parameter.KEYWORD_ONLY,
    default=None,
    annotation=Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A TOML file with any of these options.", rich_help_panel=_PANEL),
    ],
)


def with_workers(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command --jobs and --cluster."""

    @functools.wraps(command)
    def run(jobs: int, cluster: str | None, **arguments: Any) -> None:
        from playalike._util.executors import workers

        with workers(jobs, cluster=cluster):
            command(**arguments)

    keyword = functools.partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
    parameters = [
        *inspect.signature(command).parameters.values(),
        keyword("jobs", default=1, annotation=Jobs),
        keyword("cluster", default=None, annotation=Cluster),
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


@overload
def with_log_options(command: Command) -> Command: ...
@overload
def with_log_options(*, without: Sequence[str]) -> Callable[[Command], Command]: ...
def with_log_options(command: Command | None = None, *, without: Sequence[str] = ()) -> Any:
    """Give a command the log options, which reach it together as its parameter `options`, and workers.

    An option is left out if it is in `without`, or if the command has a parameter of that name.
    """
    if command is None:
        return functools.partial(with_log_options, without=without)
    own = inspect.signature(command).parameters
    every = [*map(_parameter, fields(LogOptions)), _MAP]
    added = [option for option in every if option.name not in (*own, *without)]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        given = {option.name: arguments.pop(option.name) for option in added}
        map_file = given.pop("map", None)
        command(**arguments, options=LogOptions.of(given, map_file))

    parameters = [*(own[name] for name in own if name != "options"), *added]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_workers(run)


def read_logs(paths: Sequence[Path], options: LogOptions) -> "Plays":
    """Read the logs, and print the warnings that arose."""
    from playalike.io.building import check_one_game
    from playalike.io.reading import read_plays
    from playalike.sim.registry import find_game

    plays = read_plays(paths, options, find_game(options.game) if options.game else None)
    check_one_game(plays)
    tell(plays.notes)
    return plays


def open_logs(
    paths: Sequence[Path], options: LogOptions, game: "Game | None" = None
) -> "Plays | StreamedPlays":
    """As `read_logs`, but a log that is too large for memory is streamed. `game` is the options', if open."""
    from playalike.io.building import check_one_game
    from playalike.io.reading import open_plays
    from playalike.sim.registry import find_game

    plays = open_plays(paths, options, game or (find_game(options.game) if options.game else None))
    check_one_game(plays)
    tell(plays.notes)
    return plays


def _parameter(option: Field[Any]) -> inspect.Parameter:
    """Lists come as one string, with commas."""
    is_list = option.default == ()
    described = typer.Option(flag(option.name), **option.metadata, rich_help_panel=_PANEL)
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None if is_list else option.default,
        annotation=Annotated[str | None if is_list else option.type, described],
    )

"""The options of every command whose work can be shared out."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

Jobs = Annotated[int, typer.Option(metavar="N", help="Share the work among N processes; 0 is one a core.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Share it through a Dask scheduler.")]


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

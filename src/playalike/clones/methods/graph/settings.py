"""What can be said about how the graphs are made."""

from collections.abc import Sequence
from dataclasses import dataclass

from playalike.core.errors import InputError


@dataclass(frozen=True)
class GraphSettings:
    zoom: Sequence[str | Sequence[str]] | None = None
    """The levels, finest first, each a list of columns or one string with commas. None asks the data."""
    most_levels: int = 6
    """Where they are chosen from the data."""
    buckets: int = 12
    """A number with more values than this is cut into so many ranges."""
    exact: bool = False
    """The thesis's rule: the finest node that is known decides alone, however seldom it was visited."""
    grow: bool = False
    """Add what agents watch to their players' graphs."""

    def __post_init__(self) -> None:
        for name, least in (("most_levels", 1), ("buckets", 2)):
            if (value := getattr(self, name)) < least:
                raise InputError(f'The setting "{name}" must be at least {least}, not {value}.')
        if self.zoom is not None:
            levels = self.zoom if isinstance(self.zoom, list | tuple) else [self.zoom]
            object.__setattr__(self, "zoom", [_names(level) for level in levels])


def _names(level: object) -> list[str]:
    names = level.split(",") if isinstance(level, str) else level
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise InputError(
            f'A level of "zoom" is a list of column names, not {level!r}. '
            'Give the finest first, as in [["health", "last.move"], ["last.move"]].'
        )
    return [name.strip() for name in names if name.strip()]

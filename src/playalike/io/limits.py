"""How large a log may be. Each limit is far above real logs, and stops a broken file quickly."""

from dataclasses import dataclass

from playalike.core.errors import InputError

FILE_BYTES = 2 * 1024**3
"""Of a file that is read whole or of an archive, once decompressed."""
COMPRESSION_RATIO = 200
"""Logs shrink about 20 times. Even gzip shrinks one row that is repeated 250 times."""
ALWAYS_UNPACKED_BYTES = 32 * 1024**2
MEMBERS = 200_000
"""Files and folders in one archive."""
LINE_BYTES = 16 * 1024**2
NESTING = 32
COLUMNS = 4096
ROWS = 100_000_000
CELLS = 1_000_000_000
ROWS_IN_A_BYTE = 8
CELLS_IN_A_BYTE = 500
SHEET_CELLS = 50_000_000
LIST_ITEMS = 1024
"""A longer list is not spread over columns."""
CHOICES = 4096
KEYS = 256
SEATS = 4096
TICKS = 20_000_000


def check_unpacked(name: str, size: int, packed_size: int, is_streamed: bool = False) -> None:
    if size > FILE_BYTES and not is_streamed:
        raise InputError(
            f"{name} holds more than the limit of {FILE_BYTES // 1024**2:,} MB. "
            "Split it into several files, or save it as Parquet."
        )
    if size > max(ALWAYS_UNPACKED_BYTES, packed_size * COMPRESSION_RATIO):
        raise _too_dense_error(name)


def _too_dense_error(name: str) -> InputError:
    return InputError(
        f"{name} unpacks to more than the limit of {COMPRESSION_RATIO} times its size. "
        "If it really is a log, unpack it first."
    )


@dataclass
class UnpackBudget:
    """What one file on disk may unpack to, shared by everything inside it."""

    name: str
    packed_size: int
    spent: int = 0
    is_streamed: bool = False
    _excess: int = 0
    """What the latest stretch has unpacked to beyond the ratio. A bomb is thus refused where it starts."""

    def spend(self, size: int, packed_size: int) -> None:
        """Count `size` more unpacked bytes, which came from `packed_size` more packed ones."""
        if packed_size:
            self._excess = max(self._excess, 0) - packed_size * COMPRESSION_RATIO
        self.spent, self._excess = self.spent + size, self._excess + size
        if self._excess > ALWAYS_UNPACKED_BYTES:
            raise _too_dense_error(self.name)
        check_unpacked(self.name, self.spent, self.packed_size, self.is_streamed)

    def check_start(self, size: int, position: int, packed_size: int) -> None:
        """Refuse a stream early, by extrapolating from the `size` that its first `position` bytes gave."""
        if size > ALWAYS_UNPACKED_BYTES:
            check_unpacked(self.name, size, position, is_streamed=True)
            if size * packed_size > FILE_BYTES * position and not self.is_streamed:
                raise InputError(
                    f"{self.name} would unpack to more than the limit of {FILE_BYTES // 1024**2:,} MB, going "
                    f"by its first {size // 1024**2:,} MB. Unpack it first, or split it into several files."
                )


def check_members(name: str, count: int) -> None:
    if count > MEMBERS:
        raise InputError(
            f"{name} holds more than the limit of {MEMBERS:,} files. "
            "Unpack it and name the folder, or split it into several archives."
        )


def check_shape(name: str, rows: int, columns: int) -> None:
    if columns > COLUMNS:
        raise InputError(
            f"{name} has more than the limit of {COLUMNS:,} columns, nested fields included. "
            "Export only the fields that a player acts on."
        )
    if rows > ROWS or rows * columns > CELLS:
        raise InputError(
            f"{name} has {rows:,} rows of {columns:,} columns, and the limits are {ROWS:,} rows and "
            f"{CELLS:,} cells. Export fewer columns or fewer matches."
        )


def check_streamed_shape(name: str, rows: int, columns: int, size: int) -> None:
    """A streamed file may exceed the limits, if it is as large as so many real rows would make it."""
    is_plausible = rows <= size * ROWS_IN_A_BYTE and rows * columns <= size * CELLS_IN_A_BYTE
    check_shape(name, 0 if is_plausible else rows, columns)


def too_deep_error(place: str) -> InputError:
    return InputError(f"{place}: fields are nested deeper than the limit of {NESTING} levels. Flatten them.")

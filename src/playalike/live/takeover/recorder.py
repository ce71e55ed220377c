"""A match's rows on their way to its journal, and its latest ones for stand-ins to recall."""

import threading
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice, takewhile
from pathlib import Path

import msgspec
from msgspec.structs import replace

from playalike.core.errors import InputError
from playalike.core.spec import Spec
from playalike.io.readers.journal import Journal, journal_of
from playalike.live.takeover.protocol import Fields

REMEMBERED = 200
"""Of a seat's decisions. What is older has all but faded from a clone's memory."""
MOST_UNWRITTEN = 8_000_000
"""Bytes that are held for one match while the disk refuses them."""


class JournalRow(msgspec.Struct, omit_defaults=True, gc=False):
    """One decision, as a line of the journal has it."""

    episode: str
    step: int
    seat: int
    player: str
    kind: str
    obs: msgspec.Raw
    """Its JSON, most often as it came."""
    act: Fields
    time: float | None = None
    round: int | None = None
    setup: Fields | None = None
    legal: Fields | None = None
    by: str | None = None
    after: Fields | None = None
    reward: float | None = None
    event_log: str | None = None

    @property
    def observation(self) -> Fields:
        seen: Fields = _decode(self.obs)
        return seen


_encoder = msgspec.json.Encoder(enc_hook=lambda value: value.tolist())
encode = _encoder.encode
_decode = msgspec.json.Decoder().decode
decode_row = msgspec.json.Decoder(JournalRow).decode


class _Trail:
    """The lines of one seat's rows that will change no more."""

    def __init__(self) -> None:
        self.unwritten: list[bytes] = []
        self._written, self._kept = deque[tuple[int, bytes]](), 0
        """In blocks, with their counts. Freeing cold lines one by one would slow every tick."""

    def take_unwritten(self) -> bytes:
        if not (lines := self.unwritten.copy()):
            return b""
        text, count = b"\n".join([*lines, b""]), min(len(lines), REMEMBERED)
        self._written.append((count, text if count == len(lines) else b"\n".join(lines[-count:])))
        del self.unwritten[: len(lines)]
        self._kept += count
        while self._kept - self._written[0][0] >= REMEMBERED:
            self._kept -= self._written.popleft()[0]
        return text

    def list_lines(self) -> Iterator[bytes]:
        """From the latest."""
        yield from reversed(self.unwritten)
        for _, block in reversed(self._written):
            yield from reversed(block.splitlines())


class MatchRecorder:
    """The thread that ticks never waits for the disk: another one calls `flush`."""

    def __init__(
        self, recording: Path, spec: Spec | None, game: str, seats: int, is_resumed: bool = False
    ) -> None:
        self._journal = Journal(journal_of(recording), spec, game, is_resumed)
        self._writing, self._moving = threading.Lock(), threading.Lock()
        self._trails = [_Trail() for _ in range(seats)]
        self.latest: list[JournalRow | None] = [None] * seats
        """Each seat's latest row, which an outcome may still change. It is then written again."""
        self.has_changed, self.trouble = False, ""

    def add(self, row: JournalRow) -> None:
        if (last := self.latest[row.seat]) is not None:
            self._trails[row.seat].unwritten.append(encode(last))
        self.latest[row.seat] = row

    def recall(self, seat: int, since: int) -> list[JournalRow]:
        """A seat's rows in order, from that step on and as far back as it remembers."""
        with self._moving:
            rows = chain(filter(None, [self.latest[seat]]), map(decode_row, self._trails[seat].list_lines()))
            return list(islice(takewhile(lambda row: row.step >= since, rows), REMEMBERED))[::-1]

    def check_room(self) -> None:
        if self._journal.unwritten > MOST_UNWRITTEN:
            raise InputError(f"This tick was refused, since no more of the match can be held. {self.trouble}")

    def flush(self) -> None:
        with self._writing:
            has_changed, self.has_changed = self.has_changed, False
            with self._moving:
                text = b"".join([trail.take_unwritten() for trail in self._trails])
            if has_changed:
                text += _encoder.encode_lines(list(filter(None, self.latest)))
            try:
                if text or self.trouble:
                    self._journal.write(text)
                self.trouble = ""
            except InputError as error:
                self.trouble = str(error)

    def finish(self) -> None:
        """Once this returns, the rows would survive a power cut."""
        self.flush()
        if self.trouble:
            raise InputError(self.trouble)
        with self._writing:
            self._journal.close()

    def copy_to(self, other: "MatchRecorder", changes: Fields) -> None:
        """Copy the rows into the other's journal, and not into its memory."""
        self.flush()
        if not self._journal.is_blank:
            rows = map(decode_row, self._journal.path.read_bytes().split(b"\n")[1:-1])
            with other._writing:
                other._journal.write(_encoder.encode_lines([replace(row, **changes) for row in rows]))

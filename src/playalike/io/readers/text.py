"""A file's bytes as UTF-8, however they were encoded."""

import codecs
import re
from itertools import islice

import chardet
import numpy as np

from playalike.core.errors import InputError, Note
from playalike.io import limits
from playalike.io.errors import NotALogError

# Windows' code pages. On a few names, chardet would else often pick a DOS or Mac one.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("cp874", "cp932", "cp949", "gb18030", "big5"),
)
_START_BYTES, _BLOCK_BYTES = 4096, 256 * 1024
_BLOCKS_SAMPLED = 4


class Decoder:
    """Takes a file whole, or in pieces that end at a line break."""

    def __init__(self, name: str, encoding: str | None) -> None:
        self.notes: list[Note] = []
        self._name, self._encoding = name, encoding
        self._codec: codecs.IncrementalDecoder | None = None

    def to_utf8(self, content: bytes, first_line: int = 1, is_last: bool = True) -> bytes:
        """Convert to UTF-8 without byte-order marks, and with lines that end in LF or CRLF."""
        if self._encoding is None and (sample := _sample_words(content)):
            self._encoding = self._guess(sample)
        if self._encoding:
            content = self._decode(content, self._encoding, first_line, is_last)
        if re.match(rb"[^\r\n]*+\r(?!\n)", content):
            content = re.sub(rb"\r\r\n|\r\n?", b"\n", content)
        return content

    def _guess(self, sample: bytes) -> str:
        if not (found := chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]):
            raise NotALogError(
                f"{self._name} is not text, nor any other kind of log that can be read. "
                "Use CSV, TSV, JSON, JSON Lines, Parquet or xlsx."
            )
        encoding = "utf-8" if found == "ascii" else codecs.lookup(found).name
        if not encoding.startswith("utf"):
            message = (
                f"{self._name} is not UTF-8 and was read as {encoding}. If names look wrong, give --encoding."
            )
            self.notes.append(Note("guessed-encoding", message))
        return encoding

    def _decode(self, content: bytes, encoding: str, first_line: int, is_last: bool) -> bytes:
        self._codec = self._codec or codecs.getincrementaldecoder(encoding)()
        parts: list[bytes] = []
        for start in range(0, len(content) + 1, _BLOCK_BYTES):
            try:
                text = self._codec.decode(
                    content[start : start + _BLOCK_BYTES], is_last and start + _BLOCK_BYTES > len(content)
                )
                parts.append(text.encode())
            except UnicodeError as error:
                before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
                line = first_line + sum(part.count(b"\n") for part in (*parts, before))
                raise InputError(
                    f"{self._name}, line {line}: these bytes are not {encoding.removesuffix('-sig')} text. "
                    "Fix the line, or name the file's encoding with --encoding."
                ) from None
        # Files that were joined end to end have a mark each.
        return b"".join(parts).removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")


def _sample_words(content: bytes) -> bytes:
    """Collect the non-ASCII words for guessing the encoding. A log's numbers would drown them."""
    # A crash may leave zeros at the end.
    if not content.startswith(codecs.BOM_UTF8) and (
        content.startswith(b"\0") or b"\0" in content[:_START_BYTES].rstrip(b"\0")
    ):
        return content[:_START_BYTES]
    if content.isascii():
        return b""
    starts = (
        at for at in range(0, len(content), _BLOCK_BYTES) if not content[at : at + _BLOCK_BYTES].isascii()
    )
    words = dict[bytes, None]()
    for start in islice(starts, _BLOCKS_SAMPLED):
        first, last = content.rfind(b"\n", 0, start) + 1, content.find(b"\n", start + _BLOCK_BYTES)
        words |= dict.fromkeys(re.findall(rb"[\x40-\xff]+", content[first : last if last > 0 else None]))
    return b" ".join(word for word in words if not word.isascii())


def decode(name: str, content: bytes, encoding: str | None = None) -> tuple[str, list[Note]]:
    """The text, with Unix line ends, and a note if the encoding was guessed."""
    decoder = Decoder(name, encoding)
    return decoder.to_utf8(content).decode(errors="replace").replace("\r\n", "\n"), decoder.notes


def read_ascii(content: bytes) -> str:
    """The first ASCII characters, for telling formats apart. The rest of UTF-16 is zeros and a mark."""
    return content.decode("ascii", errors="ignore").replace("\0", "").lstrip()


def count_bytes(content: bytes, byte: bytes) -> int:
    """Four times as fast as `bytes.count`."""
    codes = np.frombuffer(content, np.uint8)
    blocks = (codes[start : start + _BLOCK_BYTES] for start in range(0, len(codes), _BLOCK_BYTES))
    return sum(int(np.count_nonzero(block == byte[0])) for block in blocks)


def check_line_lengths(name: str, content: bytes, first_line: int = 1) -> None:
    start = 0
    while len(content) - start > limits.LINE_BYTES:
        if (end := content.rfind(b"\n", start, start + limits.LINE_BYTES + 1)) < 0:
            line = first_line + content.count(b"\n", 0, start)
            raise InputError(
                f"{name}, line {line}: longer than the limit of {limits.LINE_BYTES // 1024**2} MB. "
                "A log has one decision on each line."
            )
        start = end + 1

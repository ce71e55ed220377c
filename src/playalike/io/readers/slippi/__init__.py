"""Slippi replays of Super Smash Bros. Melee. Each is an episode, with a decision a frame for each port."""

from collections.abc import Sequence
from dataclasses import replace

from playalike.core.errors import InputError, Note
from playalike.io.options import LogOptions
from playalike.io.readers.slippi.decisions import make_sheet
from playalike.io.readers.slippi.decoding import SIGNATURE, Decoder, open_decoder, repair_replay
from playalike.io.sheet import File, Format, Sheet


def _read_many(files: Sequence[File], options: LogOptions) -> list[Sheet]:
    sheets: list[Sheet] = []
    skipped: list[Note] = []
    with open_decoder(files[0].name) as decode:
        for file in files:
            try:
                sheets.append(_read_replay(file, decode, options.salvage))
            except InputError as error:
                if not options.skips_bad_rows or len(skipped) == len(files) - 1:
                    raise
                skipped.append(Note("skipped-replays", f"Skipped a replay. {error}"))
    return [replace(sheets[0], notes=[*sheets[0].notes, *skipped]), *sheets[1:]]


def _read_replay(file: File, decode: Decoder, salvage: bool) -> Sheet:
    content, is_whole = repair_replay(*file)
    if not is_whole and not salvage:
        raise InputError(
            f"{file.name} is a replay that is cut short or damaged, as by a crash. "
            "Copy it again, or read the frames before the break with --salvage."
        )
    sheet = make_sheet(file.name, decode(file.name, content))
    message = f"{file.name} is cut short or damaged. Read its first {sheet.counts['frames']:,} frames."
    return sheet if is_whole else replace(sheet, notes=[*sheet.notes, Note("salvaged-replay", message)])


SLIPPI = Format(
    (".slp",),
    lambda name, content, options: _read_many([File(name, content)], options),
    lambda start: start.startswith(SIGNATURE),
    read_many=_read_many,
    in_batches=True,
)

"""The cautions that any finding about two sides must carry."""

from collections.abc import Iterator

from playalike.judge.findings import Findings, Leak
from playalike.report import words

MOST_LEAKS_NAMED = 3


def kept_leaks(findings: Findings) -> list[Leak]:
    return [leak for leak in findings["leaks"] if not leak["left_out"]]


def describe_kept_leaks(findings: Findings) -> Iterator[str]:
    if kept := kept_leaks(findings):
        yield (
            f"The detector was allowed to see what gives the answer away for reasons other than play: "
            f"{_name_columns(kept)}. Run again with that left out."
        )


def list_cautions(findings: Findings) -> Iterator[str]:
    if left_out := [leak for leak in findings["leaks"] if leak["left_out"]]:
        yield f"Left out, for giving the answer away by something other than play: {_name_columns(left_out)}."
    if findings["people"]["kind"] == "simulated":
        yield "The reference play is by simulated players, so nothing here is a claim about humans."
    elif findings["people"]["kind"] != "human":
        yield "The log does not say that the reference players are human."


def _name_columns(leaks: list[Leak]) -> str:
    whole = dict.fromkeys(leak["column"] for leak in leaks if leak["value"] is None)
    partly = dict.fromkeys(leak["column"] for leak in leaks if leak["column"] not in whole)
    names = [f"“{column}”" for column in whole] + [f"part of “{column}”" for column in partly]
    return words.series(names, MOST_LEAKS_NAMED)

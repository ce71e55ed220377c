"""`playalike detector compare`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from playalike.cli.judging import Against, read_both, speaking_of
from playalike.cli.logs import LogOptions, Logs, with_log_options
from playalike.cli.output import AsJson, Seed, print_json, say
from playalike.core.errors import counted


Steps = Annotated[int | None, typer.Option(min=1, metavar="N", help="For each network, in each fold.")]
_CAUTIONS = {
    "human": (),
    "simulated": ('The "people" are simulated players, so nothing here is a claim about humans.',),
}


@with_log_options
def compare(
    logs: Logs,
    options: LogOptions,
    against: Against = None,
    training_steps: Steps = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Compare detectors that read maps, running numbers, both, or match summaries."""
    plays, people = read_both(logs, against, options)

    from playalike.api.comparing import compare_detectors
    from playalike.judge.maps.models import STEPS

    with speaking_of(plays if people is None else people):
        found = compare_detectors(
            plays, people, game=options.game, training_steps=training_steps or STEPS, seed=seed
        )
    cautions = _CAUTIONS.get(found["people"]["kind"], ('The log does not say that the "people" are human.',))
    if as_json:
        return print_json({**found, "cautions": cautions})
    return say(
        f"{found['game']}: people in {_size(found['people'])}, against bots in {_size(found['bots'])}.",
        list(_table(found)),
        "Five folds, with no person and no match on both sides of any; 95% intervals.",
        f"The length of a seat's match alone gives an AUC of {_shown(found['length_auc'])}.",
        *cautions,
    )


def _size(side: "CountedSeats") -> str:
    return f"{counted(side['seats'], 'seat')} ({counted(side['players'], 'name')})"


def _table(found: "DetectorComparison") -> Iterator[str]:
    lines = [("model", "macro-F1", "precision (people)", "recall (people)", "AUC")]
    for row in found["rows"]:
        f1, precision, recall = row["macro_f1"], row["precision_people"], row["recall_people"]
        lines.append((row["model"], _shown(f1), _shown(precision), _shown(recall), _shown(row["auc"])))
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _shown(figure: "Figure | None") -> str:
    if figure is None:
        return "none passed"
    ends = "" if figure["low"] is None else f" ({figure['low']:.2f} to {figure['high']:.2f})"
    return f"{figure['value']:.2f}{ends}"

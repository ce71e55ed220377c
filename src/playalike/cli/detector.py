"""`playalike detector`: train a detector of bots, score logs with it, or compare kinds of detector."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from playalike._util.files import check_place, write_text
from playalike._util.outputs import BUNDLE, PAGE, Claim, Output, is_same, opens_with
from playalike._util.places import format_place
from playalike.cli.judge import (
    Against,
    Controls,
    Keep,
    Window,
    naming_sides_by,
    open_as_before,
    read_both,
    rewording_warnings,
)
from playalike.cli.logs import LogOptions, Logs, with_log_options
from playalike.cli.output import AsJson, Overwrite, Seed, print_json, say
from playalike.core.errors import InputError, Note, counted, tell

if TYPE_CHECKING:
    import polars as pl

    from playalike.judge.maps.comparison import CountedSeats, DetectorComparison
    from playalike.stats.intervals import Figure


Steps = Annotated[int | None, typer.Option(min=1, metavar="N", help="For each network, in each fold.")]
_CAUTIONS = {
    "human": (),
    "simulated": ('The "people" are simulated players, so nothing here is a claim about humans.',),
}
Row = dict[str, Any]
MOST_SHOWN = 10
_BETWEEN_REASONS = re.compile(r"(?<=\)\.) ")
_RATE_HELP = "The share of people who may be called bots."

detector = typer.Typer(help="Train a detector of bots, and score logs with it.", no_args_is_help=True)


@detector.command()
@with_log_options
def train(
    logs: Logs,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="For the detector and its report.")],
    options: LogOptions,
    against: Against = None,
    false_accusations: Annotated[float, typer.Option(metavar="RATE", help=_RATE_HELP)] = 0.01,
    bot_kind: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Which kind of bot played, to leave out each in turn."),
    ] = None,
    controls: Controls = None,
    keep: Keep = "",
    window: Window = None,
    detector: Annotated[str, typer.Option(metavar="NAME", help="trees or recurrent.")] = "trees",
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Learn to tell a log's bots from its people. With people alone, learn to rank outliers."""
    check_place(out)
    by_name = bot_kind is not None and bot_kind in ("player", options.player)

    from playalike.api.judging import train_detector
    from playalike.judge.detector import FORMAT
    from playalike.report.detector import render, summarise

    with Claim({out / FORMAT.file: BUNDLE, out / "detector.html": PAGE}, overwrite).reading():
        plays, people = read_both(logs, against, options, None if by_name else bot_kind)
    with naming_sides_by(plays if people is None else people, "bot"):
        trained = train_detector(
            plays,
            people,
            controls=controls,
            keep=keep,
            window=window,
            detector=detector,
            false_accusations=false_accusations,
            bot_kind="player" if by_name else bot_kind,
            seed=seed,
        )
    page, said, found = render(trained.training), summarise(trained.training), trained.training["performance"]
    # A later log has no labels, and so no kinds of bot.
    setup = tuple(column for column in options.setup if column != bot_kind)
    trained.log_options = replace(options, setup=setup).of_columns
    trained.save(out)
    write_text(out / "detector.html", page)
    if as_json:
        figures = {"macro_f1": found and found["macro_f1"]["value"], "auc": found and found["auc"]["value"]}
        print_json({"detector": format_place(out), "headline": said.headline, **figures, **trained.training})
    else:
        say(
            said.headline,
            said.sentences,
            f"Saved the detector in {format_place(out)}",
            f"Report: {format_place(out / 'detector.html', absolute=True)}",
        )


@detector.command()
@with_log_options
def score(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="What `detector train` wrote.")],
    logs: Logs,
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="OUT.csv", help="A row for each player in each episode.")
    ],
    options: LogOptions,
    accounts: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Also write a row for each player.")
    ] = None,
    false_accusations: Annotated[float | None, typer.Option(metavar="RATE", help=_RATE_HELP)] = None,
    bot_share: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="The share of bots to expect; it sets the probabilities."),
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Say who in a log is a bot, and why."""
    from playalike.io.writing import check_writable, write_table
    from playalike.judge.detector import load_detector
    from playalike.judge.wording import name_sides
    from playalike.report import words
    from playalike.report.cautions import describe_kept_leaks

    targets = [check_writable(path, "scores.csv") for path in (out, accounts) if path is not None]
    if accounts is not None and is_same(*targets):
        raise InputError("-o and --accounts name the same file. Choose another name for one of them.")
    claim = Claim(dict.fromkeys(targets, Output("a table of scores", _holds_scores)), overwrite)
    loaded = load_detector(folder)
    with claim.reading():
        plays, who = open_as_before(logs, options, loaded.log_options), name_sides(loaded.training, "bot")
    with rewording_warnings(who):
        scores = loaded.score(plays, false_accusations=false_accusations, bot_share=bot_share)
    seats, players = scores.seats, scores.accounts
    for table, target in zip((seats, players), targets, strict=False):
        write_table(table, target)
    tell(Note("leak", sentence) for sentence in describe_kept_leaks(loaded.training))

    rate = loaded.training["false_accusations"] if false_accusations is None else false_accusations
    counts = dict(players["verdict"].value_counts().sort("verdict").iter_rows())
    marked = players.select("player").join(
        seats.drop_nulls("stretches"), on="player", maintain_order="left_right"
    )
    stretches = marked.select("episode", "player", "stretches").to_dicts()
    if as_json:
        return print_json(
            {
                "out": format_place(targets[0]),
                "false_accusations": rate,
                "verdicts": counts,
                "accounts": players.to_dicts(),
                "stretches": stretches,
            }
        )
    verdicts = ", ".join(f"{n:,} {verdict}" for verdict, n in counts.items())
    flagged = [row for row in players.iter_rows(named=True) if row["verdict"] in ("bot", "outlier")]
    names = {row["player"] for row in flagged}
    lines = [
        *_on_flagged(flagged, seats),
        *_on_unsettled(players),
        *_on_stretches([row for row in stretches if row["player"] not in names]),
        f"The threshold is set to flag {words.rate(rate)} of {who.people} wrongly. Look before you act.",
    ]
    headline = f"{counted(len(players), 'account')}: {verdicts}."
    return say(headline, lines, *(f"Wrote {format_place(target)}" for target in targets))


@detector.command()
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

    with naming_sides_by(plays if people is None else people):
        found = compare_detectors(
            plays, people, game=options.game, training_steps=training_steps or STEPS, seed=seed
        )
    cautions = _CAUTIONS.get(found["people"]["kind"], ('The log does not say that the "people" are human.',))
    if as_json:
        return print_json({**found, "cautions": cautions})
    sides = _describe_side(found["people"]), _describe_side(found["bots"])
    return say(
        f"{found['game']}: people in {sides[0]}, against bots in {sides[1]}.",
        list(_tabulate(found)),
        "Five folds, with no person and no match on both sides of any; 95% intervals.",
        f"The length of a seat's match alone gives an AUC of {_format(found['length_auc'])}.",
        *cautions,
    )


def _holds_scores(file: Path) -> bool:
    """By the columns that it starts with."""
    import polars as pl

    if file.suffix.lower() != ".parquet":
        return opens_with(rb'\{?("episode"(:"[^\n]*?")?[,\t])?"player"(:"[^\n]*?")?[,\t]"bot_probability"')(
            file
        )
    try:
        with file.open("rb") as content:
            columns = [name for name in pl.read_parquet_schema(content) if name != "episode"]
    except (pl.exceptions.PolarsError, OSError):
        return False
    return columns[:3] == ["player", "bot_probability", "verdict"]


def _on_flagged(accounts: Sequence[Row], seats: "pl.DataFrame") -> Iterator[str]:
    for row in accounts[:MOST_SHOWN]:
        yield f"{_one_line(row['player'])}, on {counted(row['decisions'], 'decision')}:"
        yield from (f"  {_one_line(reason)}" for reason in _BETWEEN_REASONS.split(row["reasons"]))
        theirs = seats.filter(player=row["player"]).drop_nulls(["moments", "score"]).top_k(1, by="score")
        for episode, moments in theirs.select("episode", "moments").iter_rows():
            yield f"  Look first at {_one_line(episode)}, steps {moments}."
    if len(accounts) > MOST_SHOWN:
        yield f"And {counted(len(accounts) - MOST_SHOWN, 'more account')}."


def _on_unsettled(accounts: "pl.DataFrame") -> Iterator[str]:
    """Those that are neither flagged nor cleared, with the first one's reason."""
    import polars as pl

    from playalike.judge.scorer import ABOVE_EVERYONE, TOO_LITTLE

    for unsettled in (pl.col("reasons").str.starts_with(ABOVE_EVERYONE), pl.col("verdict") == TOO_LITTLE):
        if len(rows := accounts.drop_nulls("reasons").filter(unsettled)):
            more = f" (and {counted(len(rows) - 1, 'more account')})" if len(rows) > 1 else ""
            yield _one_line(f"{rows['player'][0]}{more}, {rows['verdict'][0]}: {rows['reasons'][0]}")


def _on_stretches(seats: Sequence[Row]) -> Iterator[str]:
    """A bot that is switched on for a while hardly moves its account's score."""
    if seats:
        yield "In other accounts, these stretches stand out, as a few will by chance:"
    for row in seats[:MOST_SHOWN]:
        yield "  " + _one_line(f"{row['player']} in {row['episode']}: steps {row['stretches']}")
    if len(seats) > MOST_SHOWN:
        yield f"  And {counted(len(seats) - MOST_SHOWN, 'more seat')}."


def _one_line(text: str) -> str:
    """A line break in a name could pass for another account's verdict."""
    return text.replace("\n", r"\n")


def _describe_side(side: "CountedSeats") -> str:
    return f"{counted(side['seats'], 'seat')} ({counted(side['players'], 'name')})"


def _tabulate(found: "DetectorComparison") -> Iterator[str]:
    lines = [("model", "macro-F1", "precision (people)", "recall (people)", "AUC")]
    for row in found["rows"]:
        f1, precision, recall = row["macro_f1"], row["precision_people"], row["recall_people"]
        lines.append(
            (
                row["model"],
                _format(f1),
                _format(precision),
                _format(recall),
                _format(row["auc"]),
            )
        )
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _format(figure: "Figure | None") -> str:
    if figure is None:
        return "none passed"
    ends = "" if figure["low"] is None else f" ({figure['low']:.2f} to {figure['high']:.2f})"
    return f"{figure['value']:.2f}{ends}"

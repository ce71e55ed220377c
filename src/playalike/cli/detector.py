from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from playalike.cli.judging import Against, Controls, Keep, Window, read_both
from playalike.cli.logs import LogOptions, Logs, read_logs, with_log_options
from playalike.cli.output import AsJson, Seed, print_json, say
from playalike.core.errors import InputError, counted
from playalike.core.files import check_folder, write_text

MOST_SHOWN = 10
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
    as_json: AsJson = False,
) -> None:
    """Learn to tell a log's bots from its people. With people alone, learn to rank outliers."""
    check_folder(out)
    if bot_kind and options.action and bot_kind not in (*options.setup, "player", options.player):
        options = replace(options, setup=(*options.setup, bot_kind))
    plays, people = read_both(logs, against, options)

    from playalike.api.judging import train_detector
    from playalike.report.detector import render, summary

    trained = train_detector(
        plays,
        people,
        controls=controls,
        keep=keep,
        window=window,
        detector=detector,
        false_accusations=false_accusations,
        bot_kind="player" if bot_kind and bot_kind == options.player else bot_kind,
        seed=seed,
    )
    page, said, found = render(trained.training), summary(trained.training), trained.training["performance"]
    trained.save(out)
    write_text(out / "detector.html", page)
    if as_json:
        figures = {"macro_f1": found and found["macro_f1"]["value"], "auc": found and found["auc"]["value"]}
        print_json({"detector": str(out), "headline": said.headline, **figures, **trained.training})
    else:
        say(
            said.headline,
            said.sentences,
            f"Saved the detector in {out}",
            f"Report: {(out / 'detector.html').resolve()}",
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
    as_json: AsJson = False,
) -> None:
    """Say who in a log is a bot, and why."""
    from playalike.formats.writing import check_writable, write_table
    from playalike.judge.detector import load_detector

    targets = [check_writable(path, "scores.csv") for path in (out, accounts) if path is not None]
    if len({path.resolve() for path in (*targets, *logs)}) < len(targets) + len(
        {log.resolve() for log in logs}
    ):
        raise InputError("The scores would overwrite a log, or each other. Choose other names for them.")
    loaded = load_detector(folder)
    scores = loaded.score(read_logs(logs, options), false_accusations=false_accusations, bot_share=bot_share)
    for table, target in zip((scores.seats, scores.accounts), targets, strict=False):
        write_table(table, target)
    counts = dict(scores.accounts["verdict"].value_counts().sort("verdict").iter_rows())
    if as_json:
        return print_json(
            {"out": str(targets[0]), "verdicts": counts, "accounts": scores.accounts.to_dicts()}
        )
    flagged = [row for row in scores.accounts.iter_rows(named=True) if row["verdict"] in ("bot", "outlier")]
    lines = [f"{row['player']}: {row['reasons']}" for row in flagged[:MOST_SHOWN]]
    lines += [f"And {len(flagged) - MOST_SHOWN:,} more."] * (len(flagged) > MOST_SHOWN)
    headline = f"{counted(len(scores.accounts), 'account')}: " + ", ".join(
        f"{n:,} {v}" for v, n in counts.items()
    )
    return say(headline + ".", lines, *(f"Wrote {target}" for target in targets))

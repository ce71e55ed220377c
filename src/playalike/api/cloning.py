"""Cloning a log's players, with the checks before and the practice or tuning after."""

import math
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from playalike._util.files import write_text
from playalike._util.outputs import PAGE, check_output
from playalike._util.places import inside, local, url_of
from playalike.clones.checkpoints import tidying
from playalike.clones.cloning import CloneConfig, make_clones
from playalike.clones.collection import Clones
from playalike.clones.in_play import unseated
from playalike.clones.likeness import ProfileBy
from playalike.clones.quality import Forecast
from playalike.clones.split import Split
from playalike.core.errors import InputError, listing, tell
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.core.streamed import StreamedPlays, in_memory
from playalike.io.building import check_one_game
from playalike.io.checks.doubts import doubts
from playalike.io.checks.giveaway import leave_out_giveaways, select_kept
from playalike.io.options import Names
from playalike.io.streaming.parts import store_parts
from playalike.report.clones import render
from playalike.sim import registry
from playalike.sim.registry import open_game
from playalike.sim.replay import replay

REPORT = "report.html"
TUNED = "gail"
BUDGET = ("steps", "minutes")


def clone(
    plays: Plays | StreamedPlays,
    *,
    method: str = "style",
    game: str | Game | None = None,
    copies: int | None = None,
    holdout: float = 0.2,
    split: Split = "episodes",
    finish: bool = True,
    curve: bool = False,
    bots: bool = False,
    keep: Names = (),
    profiles: int = 0,
    profiles_by: ProfileBy = "style",
    settings: Mapping[str, Any] | None = None,
    minutes: float | None = None,
    checkpoints: str | PathLike[str] | None = None,
    resume: bool = False,
    seed: int = 0,
) -> Clones:
    """Learn a clone of every player, and measure each on play that it has not seen.

    Args:
        method: "style", "dpbm", "graph", or "gail", which tunes style clones by playing `game`.
        game: Learn from this game's observations, and let the clones play its recorded matches again.
        copies: The most copies of an environment to run at once.
        holdout: The share of each player's play to measure on. With 0, nothing is measured.
        split: "episodes" holds out whole episodes where a player has several; "tail", the end of each.
        finish: After measuring, learn from the held-out play too.
        curve: Also learn from a sixteenth and a quarter of the play, to show what more would add.
        bots: Clone the log's bots as well.
        keep: Observations to learn from even if they seem to be effects of the action, which are left out.
        profiles, profiles_by: Group the players into this many profiles, by "style" or by "skill".
        settings: The method's own, by name.
        minutes: How long to practise in a world learnt from the log. 0 skips that, and the forecast of play.
        checkpoints, resume: A folder to save progress in, and whether to go on from there.

    Streamed plays are measured on a sample. The "style" method then finishes on them all.
    The figures are in the result's `quality`. Doubts about the log are logged as warnings.
    """
    if not isinstance(plays, Plays | StreamedPlays):
        raise InputError(f"clone takes Plays, not {type(plays).__name__}. Get them from playalike.read.")
    settings = dict(settings or {}) | ({} if minutes is None else {"minutes": minutes})
    check_method(method, game is not None)
    budget = {name: settings[name] for name in BUDGET if name in settings}
    if method != TUNED:
        settings = {name: value for name, value in settings.items() if name not in BUDGET}
    check_budget(budget, method, game is not None)
    told = plays.notes
    streams = finish and method != TUNED and registry.find("method", method).streams
    purpose = "the clones are measured on" if streams else "the clones learn from"
    with open_game(game, copies) as rules:
        plays, whole = sample_to_learn_from(plays, rules, purpose, seed)
        plays = _check_log(plays, rules, keep)
        whole = replace(whole, spec=plays.spec) if streams and whole is not None else None
        tell(note for note in plays.notes if note not in told)
        settings = {**_find_game_settings(plays, rules, method), **settings}
        config = CloneConfig(
            method, holdout, split, finish, bots, profiles, profiles_by, settings, seed, curve
        )
        folder = None if checkpoints is None else local(checkpoints)
        with tidying(folder, resume):
            if method == TUNED and rules is not None:
                from playalike.tuning.in_game import clone_and_tune

                return clone_and_tune(rules, plays, config, folder, resume)
            if rules is None and 0 not in budget.values():
                from playalike.tuning.from_log import PracticeBudget, clone_and_practise

                return clone_and_practise(plays, config, whole, PracticeBudget(**budget), folder, resume)
            clones, _ = make_clones(plays, config, whole, folder, resume)
            if rules is None:
                clones.quality["forecast"] = Forecast(
                    practice="off", declined="off", check=None, estimate=None
                )
            else:
                from playalike.judge.rematch import evaluate_rematch

                if (again := evaluate_rematch(rules, plays, clones, seed)) is not None:
                    clones.quality["in_play"], clones.quality["likeness"] = again.in_play, again.likeness
    return clones


def sample_to_learn_from(
    given: Plays | StreamedPlays, rules: Game | None, purpose: str, seed: int
) -> tuple[Plays, StreamedPlays | None]:
    """Plays in memory, with the rules' observations, and the whole if they are only a sample of it."""
    check_one_game(given)
    if isinstance(given, Plays):
        return given if rules is None else replay(rules, given), None
    # Before sampling, since the rules need each match from its start.
    if rules and (given.game, given.spec) != (rules.name, rules.spec):
        given = store_parts(given, given.notes, rules)
    plays = in_memory(given, purpose, seed)
    return plays, given if len(plays) < len(given) else None


def _check_log(plays: Plays, rules: Game | None, keep: Names) -> Plays:
    """With notes of what looks wrong, and without the observations that are effects of the action."""
    kept = select_kept(plays.spec, keep)
    if rules is not None:
        notes = [*doubts(plays, plays.spec.columns("obs")), *unseated(rules, plays)]
    else:
        notes = doubts(plays, kept)
        if any(note.code == "giveaway" for note in notes):
            plays = leave_out_giveaways(plays, kept)
            notes = doubts(plays, kept)
    return replace(plays, notes=(*plays.notes, *notes))


def _find_game_settings(plays: Plays, given: Game | None, method: str) -> Mapping[str, Any]:
    """The settings that the log's game asks for, if the log has that game's observations."""
    game = given or registry.stored_game(plays.game)
    return game.clone_settings.get(method, {}) if game is not None and game.spec == plays.spec else {}


def check_method(method: str, has_game: bool) -> None:
    if method == TUNED and not has_game:
        raise InputError(
            "The gail method tunes clones by letting them play, so it needs a simulator of your game. "
            f"Name one with --game ({listing(registry.names('game'))}), or write your rules as a "
            "playalike.Game, as docs/reference/writing-games.md in the source shows, and name that file. "
            "The default method, style, needs none: it practises in a world learnt from the log."
        )


def check_budget(budget: Mapping[str, Any], method: str, has_game: bool) -> None:
    for name, value in budget.items():
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < math.inf:
            raise InputError(f"--{name} must be a number, 0 or more, not {value!r}.")
    if method == TUNED and 0 in budget.values():
        raise InputError("--steps and --minutes must be above 0 to tune in a game.")
    if method != TUNED and any(budget.values()) and has_game:
        raise InputError(f"With --game, --steps and --minutes are for --method {TUNED}. Add that.")
    if method not in (TUNED, "style") and any(budget.values()):
        raise InputError(f"Clones by {method} cannot practise, so leave out --steps and --minutes.")


def players_to_clone(plays: Plays | StreamedPlays, bots: bool = False) -> list[str]:
    """As far as can be told before training."""
    counts = plays.table.select("player", "kind") if isinstance(plays, Plays) else plays.census
    people = counts.filter(counts["kind"] != "bot")
    return (counts if bots or people.is_empty() else people)["player"].unique().to_list()


def write_report(clones: Clones, path: str | PathLike[str], *, overwrite: bool = False) -> Path | str:
    """Write the page that says how good the clones are, to an .html file or into a folder or URL."""
    file = path if Path(path).suffix.lower() in (".html", ".htm") else inside(path, REPORT)
    check_output(file, PAGE, overwrite)
    write_text(file, render(clones.quality))
    return url_of(file) or Path(file)

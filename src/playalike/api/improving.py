"""The human limits that bots can be given: listing them, fitting them, and improving a bot with them."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from playalike._util.files import check_folder, write_text
from playalike._util.outputs import BUNDLE, PAGE, Claim, Output, is_same, opens_with, refusal
from playalike._util.places import Place
from playalike._util.settings import check_range, check_seed, split_names
from playalike.api.seating import FITTED, Seating
from playalike.bots.limits.body import Body
from playalike.bots.limits.catalogue import LIMITS
from playalike.clones.storage import FORMAT, check_replaceable
from playalike.core.agent import Player
from playalike.core.errors import InputError, listing, tell
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.core.streamed import StreamedPlays, in_memory
from playalike.io.building import check_one_game
from playalike.io.options import Names
from playalike.sim.registry import find_game, stored_game
from playalike.tuning.loop.fitted import CLONES, FILE
from playalike.tuning.settings import FEWEST_STEPS

if TYPE_CHECKING:
    from playalike.judge.findings import Improvement

USUAL_TUNING = 3_000_000
REPORT, RESULTS = "report.html", "results.json"
_FITTED_FILES = {
    FILE: Output("a file of limits", opens_with(rb'\{\s*"format": \d+,\s*"game": .*"amounts": ')),
    f"{CLONES}/{FORMAT.file}": BUNDLE,
}
_RESULT_FILES = {
    REPORT: PAGE,
    RESULTS: Output("a result", opens_with(rb'\{\s*"game": "[^\n]*\s*"score_name": ')),
}


def list_limits(game: str | Game) -> dict[str, dict[str, Any]]:
    """Every human limit by name: its `usual` amount, and what its `amount` means.

    `needs` lists what the game lacks for it, so it is empty where the limit fits.
    """
    body = Body(find_game(game))
    return {
        name: {"usual": limit.usual, "amount": limit.meaning, "needs": limit.lacking(body)}
        for name, limit in LIMITS.items()
    }


def fit_limits(
    plays: Plays | StreamedPlays,
    out: Place | None = None,
    *,
    agent: str,
    game: str | Game | None = None,
    limits: Names = (),
    generations: int = 15,
    seed: int = 0,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Find the amounts of human limits that make a bot play most like the people in `plays`.

    Args:
        out: A folder to save them in, for the wrapper `+fitted=DIR`.
        agent: The bot, named as for `play`.
        game: Its rules, if the log does not name them.
        limits: Fit only these.
        generations: Of the search.

    Gives the `amounts`, the `agent` to seat with them, and its `distance` from the people before and after,
    in their standard deviations.
    """
    from playalike.tuning.loop.improving import fit_amounts

    check_range("generations", generations, 1, 1000)
    folder = None if out is None else Path(out)
    rules, plays = _check_people(plays, game, seed)
    if folder is not None:
        _check_out(folder, plays, agent, overwrite, with_results=False)
    fitted, *distance = fit_amounts(
        rules, plays, _find_bot(rules, agent), split_names(limits), generations, seed
    )
    if folder is not None:
        fitted.save(folder, rules)
    seated = agent + (fitted.wrappers if folder is None else f"+{FITTED}={folder}")
    return {"agent": seated, "amounts": dict(fitted.amounts), "distance": distance, "seed": seed}


def improve(
    plays: Plays | StreamedPlays,
    out: Place,
    *,
    agent: str | None = None,
    game: str | Game | None = None,
    limits: Names = (),
    rounds: int = 4,
    generations: int = 3,
    tune: int | None = None,
    band: tuple[float, float] | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> "Improvement":
    """Make a bot harder to tell from the people in `plays`, while it scores as they do.

    Args:
        out: A folder for the bot and its report. Seat the bot as `AGENT+fitted=DIR`.
        agent: The bot, named as for `play`. Without one, the people's clones are tuned, to be seated as
            `random+fitted=DIR`.
        game: Its rules, if the log does not name them.
        limits: Those to search; all that fit unless given.
        rounds, generations: Of retraining the detector, and of the search in each round.
        tune: How many decisions the clones practise. Three million without an `agent`, and none with one.
        band: The lowest and highest score for the bot; the people's quartiles unless given.

    The result's `before` and `after` are measured on people who took no part in the search.
    """
    from playalike.report.improvement import render
    from playalike.tuning.loop.improving import ImproveConfig, improve_bot

    check_range("rounds", rounds, 1, 100)
    check_range("generations", generations, 1, 1000)
    if tune is not None:
        check_range("tune", tune, FEWEST_STEPS, whole=False)
    check_search(agent, limits, band)
    rules, plays = _check_people(plays, game, seed)
    _check_out(folder := Path(out), plays, agent, overwrite, with_results=True)
    steps = int(tune or (0 if agent else USUAL_TUNING))
    config = ImproveConfig(rounds, generations, steps, split_names(limits), band, seed)
    result = improve_bot(rules, plays, agent, _find_bot(rules, agent or "random"), config, folder)
    write_text(folder / RESULTS, json.dumps(result, indent=1, allow_nan=False))
    write_text(folder / REPORT, render(result))
    return result


def check_search(agent: str | None, limits: Names, band: tuple[float, float] | None) -> None:
    if band is not None and not (len(band) == 2 and -1e30 < band[0] <= band[1] < 1e30):
        given = " ".join(f"{end:g}" for end in band)
        raise InputError(f"--band takes the lowest score and then the highest, not {given}.")
    if limits and not agent:
        raise InputError("--limits are put round a bot. Name one with --agent.")


def claim_fitted(out: Path, overwrite: bool, with_results: bool) -> Claim:
    check_folder(out)
    files = _FITTED_FILES | _RESULT_FILES if with_results else _FITTED_FILES
    return Claim({out / name: kind for name, kind in files.items()}, overwrite)


def _check_people(plays: Plays | StreamedPlays, game: str | Game | None, seed: int) -> tuple[Game, Plays]:
    if not isinstance(plays, Plays | StreamedPlays):
        raise InputError(f"This takes Plays, not {type(plays).__name__}. Get them from playalike.read.")
    check_seed(seed)
    check_one_game(plays)
    if (rules := find_game(game) if game else stored_game(plays.game)) is None:
        raise InputError("The bot has to play, so this needs the game's rules. Name them with --game.")
    sample = in_memory(plays, "the bot is fitted to", seed)
    tell(note for note in sample.notes if note not in plays.notes)
    return rules, sample


def _check_out(out: Path, plays: Plays, agent: str | None, overwrite: bool, with_results: bool) -> None:
    claim_fitted(out, overwrite, with_results)
    if overwrite:
        return
    check_replaceable(out / CLONES, plays.players)
    # As in cook+fitted=DIR and DIR/habits:ana.
    named = re.findall(rf"\+{FITTED}=([^+]+)", agent or "") + re.findall(r"(?:^|=)([^+=]+):", agent or "")
    if (out / FILE).exists() and any(
        is_same(one, own) for one in named for own in (out, out / FILE, out / CLONES)
    ):
        raise refusal(out, "holds the bot that --agent names, which would be lost")


def _find_bot(game: Game, agent: str) -> Player:
    if not isinstance(agent, str):
        raise InputError(f"Give the bot by its name, such as {listing(game.bots(), 3) or 'random'}.")
    return next(Seating(game, [agent], None).lineups(0))[0]

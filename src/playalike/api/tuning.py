"""`tune`: saved style clones practise in a game's rules or in a running game."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from playalike._util.places import local
from playalike._util.settings import setting_names
from playalike.api.cloning import sample_to_learn_from
from playalike.clones.collection import Clones
from playalike.clones.methods.style.model import StyleModel
from playalike.clones.methods.style.settings import StyleSettings
from playalike.clones.selection import learnable
from playalike.core.errors import InputError, listing, tell
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.core.spec import Spec
from playalike.core.streamed import StreamedPlays
from playalike.sim.registry import check_copies, open_game
from playalike.sim.translation import Translation
from playalike.tuning.checkpoints import check_has_a_run
from playalike.tuning.in_game import check_settings, tune_in_game
from playalike.tuning.running.workflow import tune_in_running_game
from playalike.tuning.runs import warn_of_earlier_run
from playalike.tuning.scenarios import select_playable

if TYPE_CHECKING:
    from playalike.live.training.connecting import GameLink


def tune(
    clones: Clones,
    plays: Plays | StreamedPlays,
    *,
    game: str | Game | None = None,
    port: int | None = None,
    protocol: str = "playalike",
    launch: str | Sequence[str] | None = None,
    copies: int | None = None,
    settings: Mapping[str, Any] | None = None,
    checkpoints: str | PathLike[str] | None = None,
    resume: bool = False,
    seed: int = 0,
) -> Clones:
    """Let style clones practise in a game, until each scores as its player did and is hard to tell apart.

    The clones that are given do not change.

    Args:
        plays: The matches to practise on. Players who have no clone are only company.
        game: Rules or an environment. Tuning then starts from the plain clones, even of tuned ones.
        port, protocol: Where a running game connects in place of that, and how: playalike, godot or unity.
        launch: The command that starts it.
        copies: How many to launch, or the most copies of an environment to run at once.
        settings: Those of the gail method, such as `steps` and `minutes`.
        checkpoints, resume: A folder to save progress in, and whether to go on from there.
    """
    if not isinstance(clones, Clones) or not isinstance(plays, Plays | StreamedPlays):
        raise InputError("tune takes Clones and then Plays. Get them from playalike.load and playalike.read.")
    folder = None if checkpoints is None else local(checkpoints)
    with open_world(game, port, protocol, launch, copies) as world:
        return tune_in(world, clones, plays, settings or {}, folder, resume, seed)


@contextmanager
def open_world(
    game: str | Game | None,
    port: int | None,
    protocol: str,
    launch: str | Sequence[str] | None,
    copies: int | None,
) -> "Iterator[Game | GameLink]":
    """Where the clones will practise: a game's rules, or the link to a running game."""
    if port is not None or launch is not None:
        if game is not None:
            raise InputError(
                "The clones practise either in --game or in a running game. Leave out one of them."
            )
        from playalike.live.training.connecting import GameLink

        check_copies(copies)
        yield GameLink.of(port, protocol, launch, copies)
    elif game is None or protocol != "playalike":
        raise InputError(
            "tune needs a game to practise in. Name it with --game, or give the --port that it connects to "
            "or the command to --launch it."
        )
    else:
        with open_game(game, copies) as rules:
            assert rules is not None
            yield rules


def tune_in(
    world: "Game | GameLink",
    clones: Clones,
    plays: Plays | StreamedPlays,
    given: Mapping[str, Any],
    folder: Path | None,
    resume: bool,
    seed: int,
) -> Clones:
    """As `tune`, in a world that is open already."""
    rules = world if isinstance(world, Game) else None
    translation = _check_tunable(clones, rules, given)
    tuning = check_settings(rules, given, folder, resume)
    if resume and folder:
        check_has_a_run(folder)
    told, (plays, _) = plays.notes, sample_to_learn_from(plays, rules, "the clones practise on", seed)
    tell(note for note in plays.notes if note not in told)
    if translation is None:
        clones.check_columns(plays)
    chosen = learnable(translation.plays(plays) if translation else plays, clones.spec, bots=True)[0]
    chosen &= plays.table["player"].is_in(list(clones)).to_numpy()
    if not chosen.any():
        raise InputError(f"The log has no decisions by {listing(clones, 6)}. Give one in which they played.")
    quality = deepcopy(clones.quality)
    quality["run"]["method"] = "gail"
    forecast = quality.pop("forecast", None)
    matches = select_playable(plays, chosen, np.zeros_like(chosen), len(rules.spec.seats) if rules else 1)
    warn_of_earlier_run(folder, resume)
    if not isinstance(world, Game):
        # Where the whole log gave no world to practise in, a few more matches will not.
        may_refit = not (forecast and forecast["check"] and forecast["practice"] == "no-world")
        start = replace(clones, quality=quality)
        return tune_in_running_game(world.connected, matches, start, tuning, may_refit, folder, resume, seed)
    plain = replace(clones.plain, quality=quality)
    return tune_in_game(world, plays, chosen, matches, plain, tuning, folder, resume, seed)


def _check_tunable(clones: Clones, game: Game | None, settings: Mapping[str, Any]) -> Translation | None:
    if not isinstance(clones.model, StyleModel):
        raise InputError(f"Only style clones can be tuned, and these are {clones.quality['run']['method']}.")
    translation = _translate(clones.spec, game.spec) if game else None
    if game and translation is None:
        raise InputError(
            f"These clones were not learnt from the observations of {game.name}, so they cannot practise "
            f"in it. They have {_describe_fields(clones.spec)}, and it has {_describe_fields(game.spec)}. "
            "Clone the log again with the same --game."
        )
    if fixed := settings.keys() & setting_names(StyleSettings):
        raise InputError(f"{listing(sorted(fixed))} was settled when the clones were made. Give it to clone.")
    return translation


def _translate(own: Spec, game: Spec) -> Translation | None:
    try:
        translation = Translation(own, game, "A clone")
        # This fails if some control shares no value with the game's.
        translation.masks(1, None)
    except InputError:
        return None
    return translation if own.lists == game.lists else None


def _describe_fields(spec: Spec) -> str:
    return listing([*spec.columns("act"), *(items.column for items in spec.lists), *spec.columns("obs")], 8)

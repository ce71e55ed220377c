"""`tune` and the `gail` method: style clones tuned by playing, and set beside what they were."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from playalike._util.places import local
from playalike._util.settings import checked_settings, setting_names
from playalike.api.cloning import sample_to_learn_from
from playalike.api.copies import open_game
from playalike.api.rematching import rematched, warn
from playalike.api.tuning_live import link_game, tune_in_running_game
from playalike.api.tuning_runs import run_tuner, warn_of_earlier_run
from playalike.clones.checkpoints import unfinished
from playalike.clones.cloning import CloneConfig, make_clones, taught
from playalike.clones.collection import Clones
from playalike.clones.dataset import Dataset
from playalike.clones.in_play import in_play
from playalike.clones.methods.style.model import StyleModel
from playalike.clones.methods.style.settings import StyleSettings
from playalike.clones.quality import PlayComparison
from playalike.clones.replays import replays
from playalike.clones.selection import learnable
from playalike.core.arrays import Bools
from playalike.core.errors import InputError, Note, listing, tell, unknown
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.core.spec import Spec
from playalike.core.streamed import StreamedPlays
from playalike.sim.translation import Translation
from playalike.tuning.checkpoints import check_has_a_run, plain_clones
from playalike.tuning.scenarios import playable
from playalike.tuning.settings import MATCH_SKILL, PRESETS, TuningSettings
from playalike.tuning.tuner import Tuner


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
    given = settings or {}
    folder = None if checkpoints is None else local(checkpoints)
    link = link_game(game, port, protocol, launch, copies)
    with open_game(game, None if link else copies) as rules:
        translation = _check_tunable(clones, rules, given)
        tuning = _settings(rules, given, folder, resume)
        if resume and folder:
            check_has_a_run(folder)
        told, (plays, _) = plays.notes, sample_to_learn_from(plays, rules, "the clones practise on", seed)
        tell(note for note in plays.notes if note not in told)
        if translation is None:
            clones.check_columns(plays)
        chosen = learnable(translation.plays(plays) if translation else plays, clones.spec, bots=True)[0]
        chosen &= plays.table["player"].is_in(list(clones)).to_numpy()
        if not chosen.any():
            raise InputError(
                f"The log has no decisions by {listing(clones, 6)}. Give one in which they played."
            )
        quality = deepcopy(clones.quality)
        quality["run"]["method"] = "gail"
        forecast = quality.pop("forecast", None)
        matches = playable(plays, chosen, np.zeros_like(chosen), len(rules.spec.seats) if rules else 1)
        warn_of_earlier_run(folder, resume)
        if link is not None:
            # Where the whole log gave no world to practise in, a few more matches will not.
            may_mend = not (forecast and forecast["check"] and forecast["practice"] == "no-world")
            start = replace(clones, quality=quality)
            return tune_in_running_game(link, matches, start, tuning, may_mend, folder, resume, seed)
        assert rules is not None
        plain = replace(clones.plain, quality=quality)
        return _practise(rules, plays, chosen, matches, plain, tuning, folder, resume, seed)


def _check_tunable(clones: Clones, game: Game | None, settings: Mapping[str, Any]) -> Translation | None:
    if not isinstance(clones.model, StyleModel):
        raise InputError(f"Only style clones can be tuned, and these are {clones.quality['run']['method']}.")
    translation = _translate(clones.spec, game.spec) if game else None
    if game and translation is None:
        raise InputError(
            f"These clones were not learnt from the observations of {game.name}, so they cannot practise "
            f"in it. They have {_describe(clones.spec)}, and it has {_describe(game.spec)}. "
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


def _describe(spec: Spec) -> str:
    return listing([*spec.columns("act"), *(items.column for items in spec.lists), *spec.columns("obs")], 8)


def tuned_clones(
    game: Game, plays: Plays, config: CloneConfig, checkpoints: Path | None, resume: bool
) -> Clones:
    settings = _settings(game, config.settings, checkpoints, resume)
    config = replace(
        config, settings={k: v for k, v in config.settings.items() if k in setting_names(StyleSettings)}
    )
    warn_of_earlier_run(checkpoints, resume)
    chosen, held = taught(plays, config)
    matches = playable(plays, chosen, held, len(game.spec.seats))
    if checkpoints and resume and not unfinished(checkpoints):
        clones = plain_clones(checkpoints, plays, config)
    else:
        clones, resume = make_clones(plays, config, None, checkpoints, resume)[0], False
    return _practise(game, plays, chosen, matches, clones, settings, checkpoints, resume, config.seed)


def _practise(
    game: Game,
    plays: Plays,
    chosen: Bools,
    matches: tuple[Plays, Bools, list[Note]],
    clones: Clones,
    settings: TuningSettings,
    checkpoints: Path | None,
    resume: bool,
    seed: int,
) -> Clones:
    """Tune plain clones on the `playable` matches, and set their play beside what it was."""
    practised, tuned_on, notes = matches
    dataset = Dataset(practised, tuned_on, clones.model.code, seed)
    warn(clones, *notes)
    tuner = Tuner.in_game(game, dataset, clones, settings)
    tuned, tuning = run_tuner(tuner, clones, checkpoints, resume)
    if settings.game_reward == MATCH_SKILL and not tuner.skill.matched:
        warn(
            clones,
            Note("no-reward", f"Nobody scores in these matches of {game.name}, so skill is not matched."),
        )
    del tuner

    before, after = (rematched(game, plays, each, seed, settings.others) for each in (clones, tuned))
    assert before is not None
    assert after is not None
    tuning["plain_in_play"], tuning["plain_likeness"] = before.in_play, before.likeness
    tuning["unseen"] = _unseen(game, plays, after.plays, chosen, list(clones))
    tuning["replays"] = replays(game, plays, before.plays, after.plays)
    tuned.quality.update({"in_play": after.in_play, "likeness": after.likeness, "tuning": tuning})
    return tuned


def _settings(
    game: Game | None, given: Mapping[str, Any], checkpoints: Path | None, resume: bool
) -> TuningSettings:
    preset = PRESETS.get(str(given.get("preset")), {})
    settings: TuningSettings = checked_settings(
        TuningSettings, {**preset, **given}, "gail", setting_names(StyleSettings)
    )
    name, bots, events = (game.name, game.bots(), game.event_kinds) if game else ("A running game", {}, ())
    if settings.others and not bots:
        raise InputError(f'{name} has no stock bots, so leave out the setting "others".')
    if settings.others and settings.others not in list(bots):
        raise unknown(f"{name} bot", settings.others, bots)
    if (settings.credit or (settings.objectives and not game)) and not events:
        setting = "credit" if settings.credit else "objectives"
        raise InputError(f'{name} reports no events to trace, so leave out the setting "{setting}".')
    if strangers := [kind for kind in settings.objectives if kind not in events]:
        raise unknown(f"{name} event", strangers[0], events)
    if (settings.keep_at or resume) and checkpoints is None:
        raise InputError("keep_at and resume need a folder. Name one with checkpoints=.")
    return settings


def _unseen(
    game: Game, plays: Plays, again: Plays, chosen: Bools, players: list[str]
) -> PlayComparison | None:
    seen = [plays.episodes[index] for index in np.unique(plays.episode_index[chosen])]
    rest = again.filter(~pl.col("episode").is_in(seen))
    return in_play(game, plays, rest, players)["overall"] if len(rest) else None

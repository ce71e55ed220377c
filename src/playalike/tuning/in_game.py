"""Tuning in a `Game`, for `tune` and the gail method. The clones are judged before and after."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from playalike._util.settings import checked_settings, setting_names
from playalike.clones.checkpoints import unfinished
from playalike.clones.cloning import CloneConfig, make_clones, taught
from playalike.clones.collection import Clones
from playalike.clones.dataset import Dataset
from playalike.clones.in_play import in_play
from playalike.clones.methods.style.settings import StyleSettings
from playalike.clones.quality import PlayComparison
from playalike.clones.replays import replays
from playalike.core.arrays import Bools
from playalike.core.errors import InputError, Note, unknown
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.judge.rematch import add_warnings, evaluate_rematch, warning_once
from playalike.tuning.checkpoints import load_plain_clones
from playalike.tuning.runs import run_tuner, warn_of_earlier_run
from playalike.tuning.scenarios import select_playable
from playalike.tuning.settings import MATCH_SKILL, PRESETS, TuningSettings
from playalike.tuning.tuner import Tuner


def clone_and_tune(
    game: Game, plays: Plays, config: CloneConfig, checkpoints: Path | None, resume: bool
) -> Clones:
    settings = check_settings(game, config.settings, checkpoints, resume)
    config = replace(
        config, settings={k: v for k, v in config.settings.items() if k in setting_names(StyleSettings)}
    )
    warn_of_earlier_run(checkpoints, resume)
    chosen, held = taught(plays, config)
    matches = select_playable(plays, chosen, held, len(game.spec.seats))
    if checkpoints and resume and not unfinished(checkpoints):
        clones = load_plain_clones(checkpoints, plays, config)
    else:
        clones, resume = make_clones(plays, config, None, checkpoints, resume)[0], False
    return tune_in_game(game, plays, chosen, matches, clones, settings, checkpoints, resume, config.seed)


def tune_in_game(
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
    """Tune plain clones on the `select_playable` matches, and set their play beside what it was."""
    practised, tuned_on, notes = matches
    dataset = Dataset(practised, tuned_on, clones.model.code, seed)
    add_warnings(clones, *notes)
    tuner = Tuner.in_game(game, dataset, clones, settings)
    tuned, tuning = run_tuner(tuner, clones, checkpoints, resume)
    if settings.game_reward == MATCH_SKILL and not tuner.skill.matched:
        add_warnings(
            clones,
            Note("no-reward", f"Nobody scores in these matches of {game.name}, so skill is not matched."),
        )
    del tuner

    with warning_once():
        before, after = (
            evaluate_rematch(game, plays, each, seed, settings.others) for each in (clones, tuned)
        )
    assert before is not None
    assert after is not None
    tuning["plain_in_play"], tuning["plain_likeness"] = before.in_play, before.likeness
    tuning["unseen"] = _compare_unseen(game, plays, after.plays, chosen, list(clones))
    tuning["replays"] = replays(game, plays, before.plays, after.plays)
    tuned.quality.update({"in_play": after.in_play, "likeness": after.likeness, "tuning": tuning})
    return tuned


def check_settings(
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


def _compare_unseen(
    game: Game, plays: Plays, again: Plays, chosen: Bools, players: list[str]
) -> PlayComparison | None:
    seen = [plays.episodes[index] for index in np.unique(plays.episode_index[chosen])]
    rest = again.filter(~pl.col("episode").is_in(seen))
    return in_play(game, plays, rest, players)["overall"] if len(rest) else None

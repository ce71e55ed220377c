"""Which rows of a log are a player's own decisions, fit to learn from."""

import math

import numpy as np
import polars as pl

from playalike.clones.features import number_stints
from playalike.core.arrays import Bools, Floats
from playalike.core.errors import InputError, Note, counted, listing
from playalike.core.plays import Plays
from playalike.core.spec import Choice, Field, Spec

SHORTEST_ABSENCE, FEWEST_CONTROLS = 100, 3
"""With fewer controls, never to touch one may be a strategy, such as always cooperating."""


def learnable(plays: Plays, spec: Spec, bots: bool = False) -> tuple[Bools, list[Note]]:
    """The rows to learn from, and a note for each kind left out. All rows still count as history."""
    chosen, notes = usable(plays, spec)
    by_bots = (plays.table["kind"] == "bot").to_numpy()
    if not bots and (chosen & by_bots).any():
        if (chosen & ~by_bots).any():
            chosen &= ~by_bots
        else:
            notes.append(Note("only-bots", "Every player in the log is a bot, so the bots are cloned."))
    if not chosen.any():
        raise InputError(
            "The log has no decision to learn from: every row lacks a control, is illegal or was played "
            "by a stand-in. `playalike inspect` shows how it was read. Files of different games must be "
            "cloned apart."
        )
    wanted = np.unique(plays.player_index if bots else plays.player_index[~by_bots])
    if len(silent := np.setdiff1d(wanted, plays.player_index[chosen])):
        names = listing(plays.players[index] for index in silent)
        notes.append(Note("no-decisions", f"No clone for {names}, who made no decision to learn from."))
    return chosen, notes


def usable(plays: Plays, spec: Spec) -> tuple[Bools, list[Note]]:
    """Anyone's own decisions that are whole, known and legal."""
    actions = plays.array("act", spec)
    chosen, notes = plays.own_decisions.copy(), []

    def leave_out(rows: Bools, code: str, why: str) -> None:
        if (rows := rows & chosen).any():
            episode, step = plays.table.select("episode", "step").row(int(rows.argmax()))
            where = f'the first is in episode "{episode}" at step {step}'
            notes.append(
                Note(code, f"Not learnt from: {counted(int(rows.sum()), 'decision')} {why} ({where}).")
            )
            chosen[rows] = False

    if "by" in plays.table and (stand_ins := plays.table["by"].count()):
        notes.append(
            Note("stand-ins", f"Not learnt from: {counted(stand_ins, 'decision')} made by stand-ins.")
        )
    leave_out(np.isnan(actions.max(axis=1)), "unknown-actions", "with a value that the clones do not have")
    leave_out(_illegal(plays, spec), "illegal-actions", "that the log's own `legal` column rules out")
    absences = _find_absences(plays, spec, actions)
    leave_out(absences, "absences", "in matches in which the player never touched a control")
    return chosen, notes


def _find_absences(plays: Plays, spec: Spec, actions: Floats) -> Bools:
    """Long stints with no input at all, of players who have others. From those a clone learns to stall."""
    rests = [_find_rest(control) for control in spec.controls]
    if len(rests) < FEWEST_CONTROLS or np.isnan(rests).any():
        return np.zeros(len(plays), bool)
    own, stints, players = plays.own_decisions, number_stints(plays.stints), plays.player_index
    is_input = own & (actions != rests).any(axis=1)
    is_absent = (np.bincount(stints, is_input) == 0) & (np.bincount(stints, own) >= SHORTEST_ABSENCE)
    absences: Bools = is_absent[stints] & (np.bincount(players, is_input) > 0)[players]
    return absences


def _find_rest(control: Field) -> float:
    """Its code while it is not touched. NaN if the log does not show which that is."""
    if isinstance(control, Choice) and not control.is_button:
        return control.encode(0) if -1 in control.values else math.nan
    return control.encode(False if isinstance(control, Choice) else 0)


def appearances(plays: Plays, chosen: Bools) -> pl.DataFrame:
    """The chosen `decisions` of each `player`, of which `kind`, in each `episode`."""
    keys = plays.table.select("player", "kind", "episode").filter(chosen)
    return keys.group_by(pl.all(), maintain_order=True).agg(decisions=pl.len().cast(pl.Int64))


def _illegal(plays: Plays, spec: Spec) -> Bools:
    illegal = np.zeros(len(plays), bool)
    if (masks := plays.masks(spec)) is not None:
        actions = np.nan_to_num(plays.array("act", spec))
        for index, control in enumerate(spec.controls):
            if isinstance(control, Choice):
                part = masks[:, spec.mask_slices[control.name]]
                illegal |= ~part[np.arange(len(plays)), actions[:, index].astype(int)]
    return illegal

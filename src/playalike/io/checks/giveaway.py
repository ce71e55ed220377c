"""Finds observations that give the action away, as a copy, a recoding or a near function of a control.

Decisions are sorted by an observation, and each control is guessed from its neighbour in that order. That
finds any function, of choices or of numbers, and no row is ever guessed from itself. A clock or an id guesses
a held button well too, but not on the steps where the action changes.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from playalike.core.arrays import Floats, Ints
from playalike.core.errors import Note, listing, unknown
from playalike.core.plays import Plays
from playalike.core.spec import Choice, Spec
from playalike.io.checks.effects import explain_effect, is_outcome
from playalike.io.checks.sample import Columns, DecisionSample
from playalike.io.names import select_names
from playalike.io.options import Names
from playalike.sim.registry import stored_game

FEWEST_CHANGES = 15
MOST_DOUBT = 0.2
"""The share of a blind guess's error that a giveaway may leave."""
MOST_DOUBT_OF_A_PAIR = 0.05
"""Stricter, since there are many pairs, and two honest observations often nearly settle a decision."""
FEW_LEVELS = 8
MOST_PAIRED_LEVELS = 400
PAIRING_ROWS = 2_000


def select_kept(spec: Spec, keep: Names) -> set[str]:
    """The columns that the user's names stand for."""
    names, kept = spec.names("obs") + [items.name for items in spec.lists], set[str]()
    patterns = [keep] if isinstance(keep, str) else keep
    for pattern in (part for each in patterns for part in ([each] if each in names else each.split(","))):
        found = select_names(pattern.strip(), names) or select_names(
            pattern.strip().removeprefix("obs."), names
        )
        if not found and pattern.strip():
            raise unknown("observation to keep named", pattern.strip(), names)
        kept.update(f"obs.{name}" for name in found)
    return kept


def has_own_observations(plays: Plays) -> bool:
    """Whether a game's rules gave the observations, in which case they come before each decision."""
    game = stored_game(plays.game)
    return game is not None and game.spec == plays.spec


def leave_out_giveaways(plays: Plays, keep: Collection[str] = ()) -> Plays:
    """Drop the action's effects from the spec, with notes. Sensors stay, as the engine still sends them."""
    if has_own_observations(plays):
        return plays
    # One giveaway can hide another, of a pair, so this goes on until there are none.
    while plays.spec.observations and len(plays):
        found = [each for each in find_giveaways(DecisionSample(plays), keep) if each.effects]
        if not found:
            break
        effects = {name for each in found for name in each.effects}
        kept = tuple(field for field in plays.spec.observations if f"obs.{field.name}" not in effects)
        spec = replace(plays.spec, observations=kept).with_geometry(plays.spec.geometry)
        notes = [note for each in found for note in (each.note, _note_left_out(each.effects))]
        plays = replace(plays, spec=spec, notes=(*plays.notes, *notes))
    return plays


def _note_left_out(effects: tuple[str, ...]) -> Note:
    names = [name.removeprefix("obs.") for name in effects]
    message = (
        f"Left out of the clones, which ignore it in play: {listing(names)}. "
        f"If players do see it before they decide, keep it with --keep {','.join(names)}."
    )
    return Note("left-out", message)


class _Control:
    def __init__(self, sample: DecisionSample, name: str) -> None:
        self.name, self.values = name, sample.columns("act")[name]
        self.is_choice = isinstance(sample.fields[name], Choice)
        before = sample.columns("act", 1)[name]
        self.changed = (self.values != before) & ~np.isnan(before)
        blind = self._errors(np.arange(len(sample)))
        self._blind_error = blind.sum()
        # Where the last action already tells the next, an observation of it gives nothing away.
        habitual = self._errors(_order_by(before))
        self._error_on_changes = min(blind[self.changed].sum(), habitual[self.changed].sum())

    def doubt(self, ordering: Ints) -> float:
        """The share of the error that a clue leaves, on all steps or on the changes, whichever is more."""
        if self.changed.sum() < FEWEST_CHANGES or not self._error_on_changes:
            return 1.0
        errors = self._errors(ordering)
        return float(
            max(errors.sum() / self._blind_error, errors[self.changed].sum() / self._error_on_changes)
        )

    def _errors(self, ordering: Ints) -> Floats:
        gaps = np.abs(np.diff(self.values[ordering].astype(np.float64)))
        errors = np.zeros(len(ordering))
        errors[ordering[1:]] = gaps > 0 if self.is_choice else gaps
        return errors


@dataclass(frozen=True)
class _Leak:
    control: str
    doubt: float
    observations: tuple[str, ...]
    opposing: str | None = None


@dataclass(frozen=True)
class Giveaway:
    note: Note
    effects: tuple[str, ...]
    """Those of its observations that must follow from the action. The others may be cues."""


def find_giveaways(sample: DecisionSample, keep: Collection[str] = ()) -> list[Giveaway]:
    """The columns in `keep` are still named, but never taken for effects."""
    observed = sample.columns("obs")
    orderings = {name: _order_by(values) for name, values in observed.items()}
    leaks: list[_Leak] = []
    unexplained, doubts = [], {}
    for control in (_Control(sample, name) for name in sample.columns("act")):
        singles = [_Leak(control.name, control.doubt(order), (name,)) for name, order in orderings.items()]
        doubts[control.name] = {leak.observations[0]: leak.doubt for leak in singles}
        found = [leak for leak in singles if leak.doubt <= MOST_DOUBT]
        leaks += found
        if not found and control.is_choice and control.changed.sum() >= FEWEST_CHANGES:
            unexplained.append(control)
    if unexplained:
        leaks += _find_pair_leaks(observed, sample.opposing_actions(), unexplained)

    by_source: dict[tuple[str, ...], list[_Leak]] = {}
    for leak in leaks:
        by_source.setdefault(leak.observations, []).append(leak)
    return [_weigh(sample, same_source, doubts, keep) for same_source in by_source.values()]


def _order_by(clue: Floats) -> Ints:
    # Ties keep the sample's order, which is random.
    return np.argsort(clue, kind="stable")


def _find_pair_leaks(observed: Columns, opposing: Columns, controls: list[_Control]) -> list[_Leak]:
    """Two clues may tell what neither does alone, as a round's result and the opponent's move do."""
    clues: dict[str, Ints] = {}
    width = 0
    for name, values in {**opposing, **observed}.items():
        distinct = np.unique(values[:PAIRING_ROWS])
        if 1 < len(distinct) <= FEW_LEVELS and width + len(distinct) <= MOST_PAIRED_LEVELS:
            clues[name] = np.minimum(np.searchsorted(distinct, values), len(distinct) - 1)
            width += len(distinct)
    if len(clues) < 2:
        return []
    flags = [np.eye(clue.max() + 1, dtype=np.float32)[clue[:PAIRING_ROWS]] for clue in clues.values()]
    starts = np.cumsum([0, *(part.shape[1] for part in flags[:-1])])
    all_flags, names = np.hstack(flags), list(clues)

    leaks = []
    for control in controls:
        hits = _count_pair_hits(all_flags, starts, control.values[:PAIRING_ROWS])
        # Of equally good pairs, the last: two observations rather than one and another seat's action.
        pair = [names[index] for index in divmod(int(np.flatnonzero(hits == hits.max())[-1]), len(names))]
        doubt = control.doubt(np.lexsort([clues[name] for name in pair]))
        alone = min(control.doubt(np.lexsort([clues[name]])) for name in pair)
        seen = tuple(name for name in pair if name in observed)
        if seen and doubt <= MOST_DOUBT_OF_A_PAIR and alone > MOST_DOUBT:
            leaks.append(_Leak(control.name, doubt, seen, next((n for n in pair if n in opposing), None)))
    return leaks


def _count_pair_hits(flags: Floats, starts: Ints, played: Floats) -> Floats:
    """[clues, clues]: how many rows have the commonest action among those that agree on both clues."""
    commonest = np.zeros((flags.shape[1],) * 2, np.float32)
    values, counts = np.unique(played, return_counts=True)
    for value in values[np.argsort(-counts)[: 4 * FEW_LEVELS]]:
        rows = flags[played == value]
        np.maximum(commonest, rows.T @ rows, out=commonest)
    return np.triu(np.add.reduceat(np.add.reduceat(commonest, starts, axis=0), starts, axis=1), 1)


def _weigh(
    sample: DecisionSample, leaks: list[_Leak], doubts: dict[str, dict[str, float]], keep: Collection[str]
) -> Giveaway:
    first = leaks[0]
    names = tuple(name for name in first.observations if name not in keep)
    if len(first.observations) > 1 or first.opposing:
        effects = tuple(name for name in names if is_outcome(sample.fields[name]))
        reasons = ["its name is that of a result"]
    else:
        explained = (
            explain_effect(sample, leak.control, name, doubts[leak.control])
            for leak in leaks
            for name in names
        )
        reasons = next(filter(None, explained), [])
        effects = names if reasons else ()
    return Giveaway(Note("giveaway", f"{_describe(leaks)} {_advise(first, effects, reasons)}"), effects)


def _describe(leaks: list[_Leak]) -> str:
    first = leaks[0]
    source = " together with ".join(f'"{name}"' for name in first.observations)
    if first.opposing:
        source += f' together with the other seat\'s "{first.opposing}"'
    controls = ", ".join(f'"{leak.control}"' for leak in leaks)
    removed = 1 - max(leak.doubt for leak in leaks)
    return (
        f"{source} gives away {controls} on the same row: it removes {removed:.0%} of the error in guessing "
        "the action, also on steps where the action changes. A clone would score well and play badly."
    )


def _advise(leak: _Leak, effects: tuple[str, ...], reasons: list[str]) -> str:
    if effects:
        names = listing(f'"{name}"' for name in effects)
        return (
            f"Cloning leaves {names} out, since {', and '.join(reasons[:2])}. "
            "To learn from it on the next step, give it with --after (in a flat table, as after.NAME)."
        )
    return (
        f"If {'it is' if len(leak.observations) == 1 else 'either is'} known only after the decision, "
        "give it with --after (in a flat table, as after.NAME) or leave it out."
    )

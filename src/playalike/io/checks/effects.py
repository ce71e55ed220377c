"""Whether an observation that tells the action is an effect of it, or a cue that the player follows.

Leaving out a cue would blind the clone, and a script that follows one exactly looks just like a leak. So
each sign of an effect has a weight, no statistical coincidence is enough alone, and a cue's name settles it.
"""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from playalike.core.arrays import Floats, Ints
from playalike.core.spec import Choice, Field
from playalike.io.checks.information import (
    FEW_LEVELS,
    FEWEST_NATS,
    MANY_LEVELS,
    ConditionalEntropy,
    to_levels,
)
from playalike.io.checks.sample import DecisionSample
from playalike.io.names import split_words, word_set

Signs: TypeAlias = Iterator[tuple[int, str]]
"""Each with its weight and its wording."""

ENOUGH = 2
MOST_SLIPS = 0.002
"""The share of decisions that an exact copy may get wrong."""
MOST_DOUBT_IF_EXACT = 0.03
LEAST_SHARE = 0.05
IMPERFECT_SHARES = (0.25, 0.9)
MOST_PLAYERS = 256


_CUES = word_set(
    "cue light signal sign prompt arrow hint note beat target goal desired wanted required expected "
    "suggested recommended advised best correct optimal ideal shown stimulus instruction order way path road "
    "track curve bearing offset error can may must should available legal ready next ahead incoming threat "
    "enemy foe opponent opp other rival partner leader teacher boss ball red green amber go"
)
_EFFECTS = word_set(
    "anim animation animator animacion animación animacja sprite pose pressed chosen applied played"
)
_MOTIONS = word_set("walk walking run running move moving idle jumping crouching attacking firing shooting")
_OUTCOMES = word_set("result outcome won win winner lost reward payoff points score damage hit")
_LIKELY_EFFECTS = word_set("action choice input stance facing velocity vel vx vy vz speed")
_TENSES = word_set("is was has did last prev previous")
_FILLERS = _TENSES | word_set("own my self player players current cur now state value angle")


def explain_effect(
    sample: DecisionSample, control: str, observation: str, doubts: dict[str, float]
) -> list[str]:
    """Why the observation must follow from the control. Empty where the evidence cannot tell.

    `doubts` has the share of the error in guessing the control that each observation leaves.
    """
    seen, done = sample.fields[observation], sample.fields[control]
    cues = _CUES - {*split_words(done.name), *_split_values(done)}
    if not cues.isdisjoint(split_words(seen.name)):
        return []
    signs = list(_read_names(seen, done))
    if not sample.is_of_bots and cues.isdisjoint(_split_values(seen)):
        measure = _measure_choice if isinstance(done, Choice) else _measure_number
        signs += measure(sample, control, observation, doubts)
    return [wording for _, wording in signs] if sum(weight for weight, _ in signs) >= ENOUGH else []


def is_outcome(field: Field) -> bool:
    """Whether its name is that of a result, which gives the action away together with what else led to it."""
    return not _OUTCOMES.isdisjoint(split_words(field.name)) and _CUES.isdisjoint(split_words(field.name))


def _read_names(seen: Field, done: Field) -> Signs:
    named, values = {*split_words(seen.name)}, _split_values(seen)
    stems = {word for word in split_words(done.name) if not word.isdecimal()}
    own = {word for word in named - _FILLERS if not word.isdecimal()}
    is_echo = bool(own) and all(any(_is_form_of(word, stem) for stem in stems) for word in own)
    # A prompt may well have the control's very name, but not one such as `is_firing` or `last_move`.
    if named & _EFFECTS or (is_echo and (own - stems or named & _TENSES)):
        yield 2, "its name is that of an effect of the action"
    elif named & _LIKELY_EFFECTS or is_echo:
        yield 1, "its name suggests an effect of the action"
    actions = _split_values(done)
    extra = values - actions
    if extra & _EFFECTS or (extra & _MOTIONS and any(_is_form_of(v, a) for v in values for a in actions)):
        yield 2, "its values name the action as it is carried out"


def _split_values(field: Field) -> set[str]:
    values = field.values if isinstance(field, Choice) else ()
    return {word for value in values if isinstance(value, str) for word in split_words(value)}


def _is_form_of(word: str, stem: str) -> bool:
    """As `firing` is of `fire`."""
    roots = {stem, stem.removesuffix("e"), stem + stem[-1]}
    return word == stem or word in {root + ending for root in roots for ending in ("ing", "ed")}


def _measure_number(
    sample: DecisionSample, control: str, observation: str, doubts: dict[str, float]
) -> Signs:
    """Nobody follows a cue to the last digit. Feedback opposes what it sees, and an effect goes with it."""
    done, seen = sample.columns("act")[control], sample.columns("obs")[observation]
    if np.isclose(seen, done, rtol=1e-4, atol=1e-6).mean() >= 1 - MOST_SLIPS:
        yield 2, "it is the same number"
    elif doubts[observation] <= MOST_DOUBT_IF_EXACT and np.nansum((done - done.mean()) * seen) > 0:
        yield 1, "it never disagrees with the action"
        yield from _find_habits(sample, _measure_entropy(sample, control))


def _measure_choice(
    sample: DecisionSample, control: str, observation: str, doubts: dict[str, float]
) -> Signs:
    values = sample.columns("obs")[observation]
    if _count(values) > MANY_LEVELS:
        return
    entropy, seen = _measure_entropy(sample, control), to_levels(values, True, MANY_LEVELS)
    # A cause has a life of its own, and so tells of the coming action before it comes.
    if entropy.share_told_by([_discretise(sample, observation, steps_ago=1)]) >= LEAST_SHARE:
        return
    done = to_levels(sample.columns("act")[control], True, MANY_LEVELS)
    others = [name for name in doubts if name != observation]
    counts = np.zeros((seen.max() + 1, done.max() + 1))
    np.add.at(counts, (seen, done), 1)
    if counts.max(axis=1).sum() >= (1 - MOST_SLIPS) * len(sample):
        yield 1, "it never disagrees with the action"
        yield from _find_habits(sample, entropy)
        # A rule that works from a number exactly makes no slips.
        exact = [name for name in others if doubts[name] <= MOST_DOUBT_IF_EXACT]
        if all(_count(sample.columns("obs")[name]) <= MANY_LEVELS for name in exact):
            shares = (
                entropy.share_told_by([_discretise(sample, name)]) for name in others if name not in exact
            )
            if IMPERFECT_SHARES[0] <= max(shares, default=0) <= IMPERFECT_SHARES[1]:
                yield 1, "it follows even the player's departures from what the other observations call for"
    elif len(np.unique(counts.argmax(axis=1))) == counts.shape[1]:
        # Where the two disagree, whatever else the player acts on sides with the cause.
        clues = [to_levels(sample.columns("act", 1)[control], True, MANY_LEVELS)]
        clues += [_discretise(sample, name) for name in others]
        of_action, of_observation = (
            max(map(ConditionalEntropy(first, second).nats_saved, clues))
            for first, second in ((done, seen), (seen, done))
        )
        if of_action >= max(FEWEST_NATS, 5 * of_observation):
            yield 2, "where the two disagree, the rest of the log sides with the action"


def _find_habits(sample: DecisionSample, entropy: ConditionalEntropy) -> Signs:
    """A cue comes as often whoever plays, though perhaps not in every match."""
    players, stints = (to_levels(keys, True, MOST_PLAYERS) for keys in (sample.players, sample.stints))
    by_player, by_stint = entropy.share_told_by([players]), entropy.share_told_by([stints])
    if _count(stints) >= 3 * _count(players) and by_player >= max(LEAST_SHARE, 0.9 * by_stint):
        yield 1, "it has each player's own habits"


def _measure_entropy(sample: DecisionSample, control: str) -> ConditionalEntropy:
    played = np.stack([sample.columns("act", steps_ago)[control] for steps_ago in (0, 1)])
    return ConditionalEntropy(*to_levels(played, isinstance(sample.fields[control], Choice), FEW_LEVELS))


def _discretise(sample: DecisionSample, name: str, steps_ago: int = 0) -> Ints:
    is_choice = isinstance(sample.fields[name], Choice)
    return to_levels(
        sample.columns("obs", steps_ago)[name], is_choice, MANY_LEVELS if is_choice else 2 * FEW_LEVELS
    )


def _count(values: Floats | Ints) -> int:
    return len(np.unique(values))

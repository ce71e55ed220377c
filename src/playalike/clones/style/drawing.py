"""From a head's outputs to a drawn action, compiled. `Distribution` says the same in NumPy."""

import math

from playalike.clones.bins import SAMPLES_PER_BIN
from playalike.clones.distribution import WIDEST_LOGIT_GAP
from playalike.clones.style.layout import HIGH, HOLD, LOW, SAMPLES, Choices
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.jit import inlined, lean


@inlined
def draw(
    choices: Choices,
    head: int,
    features: Floats,
    outputs: Floats,
    allowed: Bools,
    luck: Floats,
    scratch: Floats,
    flags: Ints,
    chosen: Floats,
) -> None:
    """Write each row's flag for each of the head's controls into `flags`, and raise it in `chosen`."""
    hints, combinations, chances = choices.hints, choices.combinations, scratch[0]
    control, end = choices.heads[head, 0], choices.heads[head + 1, 0]
    first, last = choices.heads[head, 1], choices.heads[head + 1, 1]
    # The outputs are the trust in each hint, the levels' logits, and any combinations' own.
    own = last - first if end - control > 1 else 0
    for row in range(len(outputs)):
        output, best = outputs[row], -math.inf
        levels = output[len(output) - own - choices.starts[-1] :]
        for hint in range(len(hints)):
            levels[hints[hint, 1]] += features[row, hints[hint, 0]] * output[hints[hint, 2]]
        for option in range(first, last):
            logit = output[option - last] if own else 0.0
            for each in range(control, end):
                flag = combinations[option, each]
                logit += levels[flag] if not len(allowed) or allowed[row, flag] else -math.inf
            chances[option], best = logit, max(best, logit)

        if len(allowed) and best == -math.inf:
            _improvise(choices.starts, control, end, allowed[row], luck[row], flags[row])
        else:
            for option in range(first, last):
                gap = chances[option] - best
                chances[option] = 0.0 if gap == -math.inf else math.exp(max(gap, -WIDEST_LOGIT_GAP))
            is_avoiding = head > 0 and _without_clashes(choices, head, chosen[row], chances, scratch[1])
            option = first + _pick(scratch[int(is_avoiding), first:last], luck[row])
            for each in range(control, end):
                flags[row, each] = combinations[option, each]
        for each in range(control, end if end < flags.shape[1] else 0):
            chosen[row, flags[row, each]] = 1


@lean
def _without_clashes(choices: Choices, head: int, chosen: Floats, chances: Floats, left: Floats) -> bool:
    """Whether any chance is `left`."""
    heads, clashes, total = choices.heads, choices.clashes, 0.0
    options, controls = range(heads[head, 1], heads[head + 1, 1]), range(heads[head, 0], heads[head + 1, 0])
    for option in options:
        left[option] = chances[option]
    for clash in range(len(clashes)):
        earlier, later = clashes[clash, 0], clashes[clash, 1]
        if choices.starts[controls.start] <= later < choices.starts[controls.stop] and chosen[earlier]:
            for option in options:
                for control in controls:
                    if choices.combinations[option, control] == later:
                        left[option] = 0
    for option in options:
        total += left[option]
    return total > 0


@lean
def _pick(chances: Floats, luck: float) -> int:
    total = so_far = 0.0
    for chance in chances:
        total += chance
    for option, chance in enumerate(chances):
        so_far += chance
        if so_far > luck * total:
            return option
    return 0


@lean
def _improvise(starts: Ints, control: int, end: int, allowed: Bools, luck: float, flags: Ints) -> None:
    """Any allowed levels, where a mask rules out every combination that a head knows."""
    for each in range(control, end):
        count = 0
        for flag in range(starts[each], starts[each + 1]):
            count += allowed[flag]
        flags[each], to_pass, luck = starts[each], int(luck * count), luck * count % 1
        for flag in range(starts[each], starts[each + 1]):
            if allowed[flag] and to_pass >= 0:
                flags[each], to_pass = flag, to_pass - 1


@lean
def value_of(values: Floats, flag: int, last: float, luck: float) -> float:
    """As `Bins.draw` does."""
    hold = values[flag, HOLD] if values[flag, LOW] <= last < values[flag, HIGH] else 0.0
    if luck < hold:
        return last
    sample = min(int((luck - hold) / (1 - hold) * SAMPLES_PER_BIN), SAMPLES_PER_BIN - 1)
    return float(values[flag, SAMPLES + sample])

"""A window's circumstances, as numbers. A detector never learns from these."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from playalike.core.arrays import Floats, only
from playalike.core.spec import Number
from playalike.io.names import split_words, word_set
from playalike.judge.evidence import PERSON, Evidence
from playalike.judge.summaries.regularity import OPPONENT
from playalike.judge.summaries.signals import CodedSignal, CodedSignals, Measures, each_share
from playalike.judge.windows import Windows

TARGETS, MATCH, CLOCK = "the targets", "the match", "the clock"
MOST_SETUP_VALUES, MOST_UNSEEN = 20, 0.2
_LABELS = word_set("seed id uid uuid guid date timestamp utc unix epoch")
"""Columns with these words get new values in all new play, so they say nothing of circumstances."""
_MOMENTS = word_set("time start started created number counter")
STEADY_CLOCK = 0.5
"""A clock is steady if the interquartile range of the gaps is below this share of their median."""

Setups = Mapping[str, Sequence[str]]
"""Each set-up column's values, or none for a number."""


def choose_setups(evidence: Evidence, left_out: str | None) -> dict[str, list[str]]:
    """The set-up columns whose values recur, such as a map or a mode, and amounts such as a ping."""
    stints, chosen = evidence.stints, dict[str, list[str]]()
    for name in stints.select(pl.col("^setup\\..*$")).columns:
        if name == left_out:
            continue
        matches = stints.filter(side=PERSON).group_by(name).agg(pl.col("match").n_unique())["match"]
        counts = stints[name].cast(pl.String).drop_nulls().value_counts(name="n").sort("n", name)
        is_id = "id" in split_words(name)
        if (_is_label(name) and not is_id) or _MOMENTS.intersection(split_words(name)[-1:]):
            continue
        if stints[name].dtype.is_numeric() and len(counts) > MOST_SETUP_VALUES / 2 and not is_id:
            chosen[name] = []
        elif len(counts) and (matches == 1).sum() <= MOST_UNSEEN * int(matches.sum()):
            chosen[name] = counts[name].tail(MOST_SETUP_VALUES).to_list()
    return chosen


def measure_circumstances(
    signals: CodedSignals, windows: Windows, setups: Setups
) -> Iterator[tuple[str, Measures]]:
    """The measures of the situation, each with the name of what it describes."""
    evidence, vocabulary, spec = signals.evidence, signals.vocabulary, signals.evidence.spec
    for binnings, fields, codes in (
        (vocabulary.observations, spec.observations, evidence.observations),
        (vocabulary.afters, spec.afters, evidence.afters),
    ):
        for binning in binnings:
            if not _is_label((field := fields[binning.index]).name):
                signal = None if isinstance(field, Number) else signals.grouped(binning, fields, codes)
                yield (
                    field.name,
                    _measure_field(evidence, field.name, codes[:, binning.index], signal, windows),
                )
    if vocabulary.rewarded:
        yield "reward", each_share(signals.results[-1], windows)
    if vocabulary.opposed:
        other = signals.other.codes
        changes = windows.means((other != evidence.previous(other, -1)) & ~evidence.opens)
        yield OPPONENT, iter([("share of decisions where the opponent's action has changed", changes)])
    if evidence.aim.has_targets:
        distance, count = (windows.means(values) for values in evidence.target[:, -2:].T)
        yield TARGETS, iter([("distance of the target", distance), ("number of targets", count)])
    yield MATCH, _measure_match(signals, windows, setups)
    yield CLOCK, _measure_clock(evidence, windows)


def _measure_field(
    evidence: Evidence, name: str, values: Floats, signal: CodedSignal | None, windows: Windows
) -> Measures:
    if signal is None:
        yield f"average of {name}", windows.means(values)
    else:
        yield from each_share(signal, windows)
    has_changed = np.abs(evidence.diff(values)) > 0
    yield f"share of decisions where {name} has changed", windows.means(only(~evidence.opens, has_changed))


def _measure_match(signals: CodedSignals, windows: Windows, setups: Setups) -> Measures:
    evidence = signals.evidence
    stints = evidence.stints[evidence.stint[windows.start]]
    yield "number of decisions into the match", windows.start - stints["start"].to_numpy()
    for name, values in setups.items():
        column = stints.get_column(name, default=pl.Series([None] * len(stints), dtype=pl.String))
        short, text = name.removeprefix("setup."), column.cast(pl.String)
        if not values:
            yield short, column.cast(pl.Float64, strict=False).to_numpy()
            continue
        tests = {f'"{value}"': text == value for value in values} | {"something new": ~text.is_in(values)}
        for value, flags in tests.items():
            yield f"share of decisions where {short} is {value}", flags.cast(pl.Float64).to_numpy()


def _measure_clock(evidence: Evidence, windows: Windows) -> Measures:
    """NaN where decisions come when the player pleases."""
    for unit, values in (("steps", evidence.steps.astype(float)), ("seconds", evidence.times.astype(float))):
        gaps = pl.DataFrame({"stint": evidence.stint, "gap": evidence.diff(values)}, nan_to_null=True)
        low, usual, high = (pl.col("gap").quantile(share) for share in (0.25, 0.5, 0.75))
        tick = pl.when(high - low < STEADY_CLOCK * usual).then(usual)
        ticks = gaps.group_by("stint", maintain_order=True).agg(tick=tick)["tick"].to_numpy()
        yield f"{unit} from one decision to the next", ticks[evidence.stint[windows.start]]


def _is_label(name: str) -> bool:
    return not _LABELS.isdisjoint(split_words(name))

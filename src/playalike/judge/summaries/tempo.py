"""When a player acts."""

import numpy as np

from playalike.core.arrays import count_in_runs, only, runs
from playalike.core.errors import counted
from playalike.judge.summaries.measures import Measures, number, shares_of
from playalike.judge.summaries.signals import CodedSignal, CodedSignals
from playalike.judge.windows import Windows

RUN_EDGES = (1, 2, 3, 5, 9, 17, 33)
REACTION_STEPS, BEAT = 3, 5


def rhythm(signals: CodedSignals, windows: Windows) -> Measures:
    """Runs of the commonest action, which in a real-time game is doing nothing, and the bursts between."""
    action, opens = signals.action, signals.evidence.opens
    for code, value in enumerate(action.values):
        yield f"longest run of decisions where {value}", windows.longest(action.codes == code)
    usual = action.codes == 0
    bounds = runs(usual, np.cumsum(opens))
    lengths = np.full(len(usual), np.nan, np.float32)
    lengths[bounds[1:] - 1] = np.diff(bounds)
    for flags, name in (
        (usual, f"runs where {action.values[0]}"),
        (~usual, f"bursts between runs where {action.values[0]}"),
    ):
        ends = only(flags, lengths)
        yield from number(f"the log length of {name}", np.log(ends), windows)
        bands = np.where(np.isnan(ends), -1, np.searchsorted(RUN_EDGES, ends, side="right") - 1)
        for edge, shares in zip(
            RUN_EDGES, shares_of(CodedSignal(name, bands, len(RUN_EDGES)), windows).T, strict=True
        ):
            yield f"share of {name} that last about {edge}", shares
    fifths = [windows.part(part / 5, (part + 1) / 5).means(usual) for part in range(5)]
    yield f"unevenness over time of how often {action.values[0]}", np.std(fifths, axis=0)
    for lag in range(2, 9):
        yield (
            f"share of actions that repeat the one {lag} before",
            windows.means(only(signals.elapsed >= lag, action.codes == np.roll(action.codes, lag))),
        )


def timing(signals: CodedSignals, windows: Windows) -> Measures:
    """How soon the player acts once something has changed, and the beat of their inputs."""
    if not signals.cues and signals.ring is not None:
        return
    busy, opens = signals.action.codes != 0, signals.evidence.opens
    usual, known = signals.action.values[0], signals.elapsed > 0
    was_busy, was_waiting = np.roll(busy, 1) & known, np.roll(~busy, 1) & known
    for cue in signals.cues:
        bounds = runs(np.cumsum((cue.codes != np.roll(cue.codes, 1)) | opens))
        age = count_in_runs(bounds)
        for delay in range(REACTION_STEPS):
            for before, state in ((was_busy, "busy"), (was_waiting, "waiting")):
                when = f"{counted(delay, 'decision')} after {cue.name} changed, if {state} until then"
                yield (
                    f"share of decisions where {usual}, {when}",
                    windows.means(only((age == delay) & before, ~busy)),
                )
    beat = np.zeros(len(busy), np.int32)
    for lag in range(BEAT):
        beat += np.roll(busy, lag) << np.int32(lag)
    beat[signals.elapsed < BEAT - 1] = -1
    for pattern, shares in enumerate(shares_of(CodedSignal("", beat, 2**BEAT), windows).T):
        drawn = f"{pattern:0{BEAT}b}".replace("0", "-").replace("1", "x")
        yield f"share of inputs in the rhythm {drawn} (- where {usual})", shares

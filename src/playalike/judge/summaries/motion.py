"""How the hand moves, how its presses are timed, and how both bear on targets."""

import numpy as np

from playalike.core.arrays import only
from playalike.core.errors import counted
from playalike.judge.hand import NearestTarget, moving_mean, slope
from playalike.judge.summaries.signals import CodedSignal, CodedSignals, Measures, mean_and_spread, shares_of
from playalike.judge.windows import Windows

BANDS = (0.0, 0.25, 0.5, 1, 2, 4, 8, 16)
"""In multiples of the usual move."""
AROUND_A_PRESS = (-4, -2, -1, 0, 1, 2)
MOST_TRIGGERS = 3
STRAIGHT = 0.02
LOCKED = 0.8


def measure_hands(signals: CodedSignals, windows: Windows) -> Measures:
    evidence = signals.evidence
    for hand in signals.hands:
        of, strokes, speed = f"of {hand.name}", hand.strokes, windows.means(hand.speed)
        for what, sizes in (("move", hand.speed), ("change of pace", hand.acceleration)):
            bands = CodedSignal(
                "", np.where(np.isnan(sizes), -1, np.searchsorted(BANDS, sizes)), len(BANDS) + 1
            )
            above = shares_of(bands, windows)[:, :0:-1].cumsum(axis=1)[:, ::-1]
            for edge, shares in zip(BANDS, above.T, strict=True):
                size = f"over {edge:g} times a usual move" if edge else "not nil"
                yield f"share of decisions where the {what} {of} is {size}", shares
            yield f"largest {what} {of}, against the average move", windows.largest(sizes) / speed
        yield f"share of moves {of} that are snaps", windows.means(hand.snaps)
        yield f"share of moves {of} that reverse the last", windows.means(hand.reversals)
        yield (
            f"share of fast moves {of} that go dead straight",
            (windows.means(only((hand.speed > 2) & (hand.turn >= 0), hand.turn < STRAIGHT))),
        )
        yield f"average turn between moves {of}, in radians", windows.means(hand.turn)
        yield f"roughness {of}", windows.means(hand.acceleration) / speed
        pace, change = (moving_mean(x, 6, evidence.stint) for x in (hand.speed, hand.acceleration))
        yield f"steadiness of the steadiest fast stretch {of}", windows.largest(pace / (change + 0.25))
        yield f"roughness of the roughest stretch {of}", windows.largest(change / (pace + 0.25))
        earlier = hand.move
        for lag in range(1, 5):
            earlier = evidence.previous(earlier, np.nan)
            likeness = windows.means((hand.move * earlier.conj()).real) / windows.means(hand.speed**2)
            yield f"autocorrelation {of} at a lag of {lag}", likeness
        yield from mean_and_spread(f"the log length of strokes {of}", np.log(strokes.ticks), windows)
        yield f"share of a stroke {of} that comes before its top speed", windows.means(strokes.rise)
        yield f"share of strokes {of} that overshoot and come back", windows.means(strokes.is_corrected)
        yield f"growth of top speed with distance {of}", hand.speed_against_distance(windows)
    for hand in signals.hands[:1]:
        for button in signals.buttons[:MOST_TRIGGERS]:
            for lag in AROUND_A_PRESS:
                is_near = np.roll(button.presses, lag) & (np.roll(evidence.stint, lag) == evidence.stint)
                when = f"{counted(abs(lag), 'step')} {'after' if lag > 0 else 'before'}" if lag else "at"
                yield (
                    f"size of the move of {hand.name} {when} a press of {button.name}, over the average",
                    windows.means(only(is_near, hand.speed)) / windows.means(hand.speed),
                )
    # Where a pitch or a slider rests is a habit. Where a heading or a cursor does is the map's doing.
    aim = evidence.aim
    for index, column in enumerate(evidence.spec.columns("act")):
        if aim.absolute.get(column) == 0 and column not in aim.geometry.position:
            yield from mean_and_spread(
                f"the level of {column.removeprefix('act.')}", evidence.actions[:, index], windows
            )


def measure_presses(signals: CodedSignals, windows: Windows) -> Measures:
    for button in signals.buttons:
        for what, lengths in (("holds", button.holds), ("gaps between presses", button.gaps)):
            yield from mean_and_spread(f"the log length of {what} of {button.name}", np.log(lengths), windows)
            repeats = windows.means(button.repeats(lengths))
            yield f"share of {what} of {button.name} that are exactly as long as the last", repeats


def measure_targeting(signals: CodedSignals, windows: Windows) -> Measures:
    if not signals.evidence.aim.has_targets:
        return
    sight, hand = NearestTarget(signals.evidence), signals.hands[0]
    error, is_moving = np.log(sight.error + 1e-3), hand.speed > 0
    yield from mean_and_spread("the log error of aim", error, windows)
    closed = only(is_moving, sight.closed)
    yield from mean_and_spread("the part of the error of aim that a move closes", closed, windows)
    for what, flags in (
        ("go towards the target", closed > 0),
        ("land on the target at once", np.abs(closed - 1) < 1 - LOCKED),
        ("pass the target", closed > 2 - LOCKED),
    ):
        yield f"share of moves that {what}", windows.means(only(~np.isnan(closed), flags))
    yield "growth of speed with the error of aim", slope(error, np.log(only(is_moving, hand.speed)), windows)
    for button in signals.buttons[:MOST_TRIGGERS]:
        at_press = only(button.presses, error)
        yield from mean_and_spread(f"the log error of aim at a press of {button.name}", at_press, windows)
        delays = sight.delays(button)
        yield from mean_and_spread(
            f"the decisions from a target's appearing to {button.name}", delays, windows
        )

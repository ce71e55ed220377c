"""What, besides the play, might still tell a judge whose clip it is."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from statistics import mean

from playalike.core.errors import Note, counted, listing
from playalike.studies.clips.takes import Cut
from playalike.studies.clips.wanted import ClipRequest

UNEVEN = 1 / 3
"""More than this share of one's clips would have to change to match another's."""
WAYS_OUT = {
    "seat": "Record each in the same seats.",
    "set-up": "Record each in the same set-ups.",
    "opponent": "Let each play the same opponents.",
}
Chosen = Mapping[str, Sequence[Cut]]


def on_numbers(chosen: Chosen, wanted: ClipRequest) -> Iterator[Note]:
    if few := [f"{name} ({len(cuts)})" for name, cuts in chosen.items() if len(cuts) < wanted.each]:
        message = (
            f"There is too little play for {counted(wanted.each, 'clip')} each of {listing(few)}. "
            "Record more, or ask for fewer --seconds."
        )
        yield Note("few-clips", message)
    repeated = [name for name, cuts in chosen.items() if len({cut.take.match for cut in cuts}) < len(cuts)]
    if wanted.by_player and repeated:
        message = (
            f"Some clips of {listing(repeated)} are from one match, so judges may pair them by the "
            "background or the opponent. Record more matches, or ask for fewer --clips."
        )
        yield Note("shared-matches", message)


def on_balance(chosen: Chosen, length: int, tick_seconds: float) -> Iterator[Note]:
    if len(chosen) < 2:
        return
    for trait, way_out in WAYS_OUT.items():
        counts = {name: Counter(cut.take.traits[trait] for cut in cuts) for name, cuts in chosen.items()}
        gaps = {pair: _gap(counts[pair[0]], counts[pair[1]]) for pair in combinations(counts, 2)}
        if max(gaps.values()) > UNEVEN + 1e-9:
            sides = (f"{name} has {_shares(counts[name])}" for name in max(gaps, key=gaps.__getitem__))
            yield Note(
                f"uneven-{trait}", f"The {trait} may give the clips away: {'; '.join(sides)}. {way_out}"
            )
    times = {name: mean(cut.start for cut in cuts) for name, cuts in chosen.items()}
    early, late = min(times, key=times.__getitem__), max(times, key=times.__getitem__)
    if times[late] - times[early] > length:
        message = (
            f"The clock and the score may give the clips away: on average, those of {early} start "
            f"{times[early] * tick_seconds:.0f} seconds into a match, and those of {late} "
            f"{times[late] * tick_seconds:.0f}. Record more matches, or ask for fewer --clips."
        )
        yield Note("uneven-time", message)


def _gap(first: Counter[str], second: Counter[str]) -> float:
    return sum(abs(first[key] / first.total() - second[key] / second.total()) for key in first | second) / 2


def _shares(counts: Counter[str]) -> str:
    return listing((f"{value} in {counted(count, 'clip')}" for value, count in counts.most_common()), 3)

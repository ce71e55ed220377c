"""What a target's limits take from a clone, in words and as measured when it was made."""

from collections.abc import Iterator

from playalike.clones.collection import Clones
from playalike.clones.export.clone import Clone
from playalike.clones.operations import Kind
from playalike.clones.quality import Limit
from playalike.core.errors import Note, listing


def lost(clones: Clones, whole: Clone, exported: Clone) -> Iterator[Note]:
    """`whole` is the clone as it plays in Python."""
    withheld = whole.relied_on & (whole.blanks.outcomes if exported.has_memory else whole.blanks.history)
    if not exported.has_memory and withheld.any():
        how = (
            "this clone plays as if every decision were its first"
            if clones.memoryless is None
            else "this is a clone that was learnt without one"
        )
        yield Note("no-memory", f"Godot gives a model no memory, so {how}.{_cost(clones, whole, 'memory')}")
        if clones.tuned and clones.memoryless:
            yield Note("not-tuned", "It is not tuned. For one that is, clone with --set memory=false.")
    elif not exported.has_outcomes and withheld.any():
        message = (
            "The clone is not told of rewards, results or the other seats' actions; --outcomes adds them."
        )
        yield Note("no-outcomes", message + _cost(clones, whole, "outcomes"))
    if not exported.has_memory and clones.quality["run"]["masked"]:
        yield Note(
            "no-masks", "Godot gives a model no mask, so your game must refuse illegal actions itself."
        )
    if unset := _unset(exported):
        message = f"The clone plays better if it knows {listing(unset)}. Give each with --setup NAME=VALUE."
        yield Note("no-setup", message)


def _cost(clones: Clones, clone: Clone, limit: Limit) -> str:
    own = next(
        (one["held_out"] for one in clones.quality["players"] if one["name"] == clone.seat.player), None
    )
    if (standing := own or clones.quality["held_out"]) is None:
        return " What that costs was not measured, since no play was held out."
    before, rise = standing["scores"]["clone"]["log_loss"]["value"], standing["without"][limit]
    return (
        f" On {'their' if own else 'all players’'} held-out play, that takes the log-loss "
        f"from {before:.3f} to {before + rise['value']:.3f} "
        f"(a change of {rise['low']:+.3f} to {rise['high']:+.3f})."
    )


def _unset(clone: Clone) -> list[str]:
    read = {operation.numbers[0] for operation in clone.features.operations if operation.kind == Kind.COLUMN}
    names = clone.code.spec.names("setup")
    return [name for column, name in enumerate(names) if column in read and name not in clone.seat.setup]

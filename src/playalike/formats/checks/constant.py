"""A control that never varies."""

from playalike.core.errors import Note, listing
from playalike.core.plays import Plays


def constant_controls(plays: Plays) -> list[Note]:
    constant = []
    for name in plays.spec.columns("act"):
        played = plays.table[name].drop_nulls()
        if len(played) > 1 and played.n_unique() == 1:
            constant.append(f'"{name}" is always {played[0]}')
    if not constant:
        return []
    message = (
        f"{listing(constant)}, so no clone can learn to do otherwise. "
        "Check that the input was recorded, or leave it out of --action."
    )
    return [Note("constant-control", message)]

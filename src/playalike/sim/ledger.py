"""How compiled rules report events: each match's state has a ledger of its latest ones."""

from typing import Any, TypeAlias

import numpy as np

from playalike.core.arrays import Ints, Records
from playalike.core.game import EVENT
from playalike.core.jit import compiled, tiered

MOST_EVENTS_IN_A_STEP = 160
LEDGER = np.dtype([("count", "i4"), ("latest", EVENT, MOST_EVENTS_IN_A_STEP)])
Ledger: TypeAlias = Any


@compiled
def announce(ledger: Ledger, kind: int, seat: int, cause: int) -> int:
    """Note an event, and give its id."""
    event = ledger.latest[ledger.count % MOST_EVENTS_IN_A_STEP]
    event.id, event.kind, event.seat, event.cause = ledger.count, kind, seat, cause
    ledger.count += 1
    return int(event.id)


def events_since(ledgers: Records, counts: Ints) -> Records:
    """What the matches have announced since their ledgers had these counts."""
    new = ledgers["count"] - counts
    if new.max(initial=0) > MOST_EVENTS_IN_A_STEP:
        raise OverflowError(f"A step had {new.max()} events, and a ledger holds {MOST_EVENTS_IN_A_STEP}.")
    events = np.empty(new.sum(), EVENT)
    _copy_events(ledgers, counts, events)
    return events


@tiered
def _copy_events(ledgers: Records, counts: Ints, events: Records) -> None:
    done = 0
    for match in range(len(ledgers)):
        for number in range(counts[match], ledgers[match].count):
            events[done] = ledgers[match].latest[number % MOST_EVENTS_IN_A_STEP]
            events[done].match = match
            done += 1

"""Taking judges out of a study: those who ask, and those who were never asked for consent."""

import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from playalike.studies.store import PRACTISING, PREFIX, AnswerStore, Judge

UNASKED_SECONDS = 24 * 3600
"""How long after their last answer a covert study keeps someone who has not yet been asked for consent."""


def erase_judge(store: AnswerStore, name_or_id: str) -> Judge | None:
    """Erases a judge, given their pseudonym or the id in their link."""
    asked = name_or_id.strip()
    with store.transaction():
        if judge := store.judge(store.handle(asked, "")) or store.judge(asked.lower()):
            store.erase(judge, "withdrawn")
    store.scrub()
    return judge


def erase_without_consent(store: AnswerStore) -> None:
    long_ago = time.time() - UNASKED_SECONDS
    with store.transaction():
        unasked = (judge for judge in store.judges() if not judge.has_consented)
        lapsed = [judge for judge in unasked if store.last_active(judge) < long_ago]
        for judge in lapsed:
            store.erase(judge, "lapsed")
    if lapsed:
        store.scrub()


def find_leavers(players: Iterable[tuple[str]], store: AnswerStore) -> list[str]:
    """The names in recordings that belong to nobody who is still in the study."""
    judges = (name for (name,) in players if name.startswith(PREFIX))
    return [name for name in judges if store.judge(name.removesuffix(PRACTISING)) is None]


def forget_leavers(store: AnswerStore, matches: Path) -> tuple[int, int]:
    """Call only while the study is not served. Returns how many decisions and clones were removed."""
    if not matches.exists():
        return 0, 0
    from playalike.live.takeover import forgetting
    from playalike.live.takeover.store import Store as Recordings

    with closing(Recordings(matches)) as recordings:
        leavers = find_leavers(recordings.rows("SELECT DISTINCT name FROM players"), store)
        gone = [forgetting.forget(recordings, name, relearn=False) for name in leavers]
    return sum(one["decisions"] for one in gone), sum(one["clones"] for one in gone)

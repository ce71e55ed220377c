"""The background thread that keeps a store and its share in step."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from playalike._util.places import format_place
from playalike.core.errors import InputError
from playalike.live.sharing.exchange import Exchange
from playalike.live.sharing.ledger import Ledger
from playalike.live.sharing.share import Share
from playalike.live.takeover.store import Store
from playalike.live.takeover.trainer import OnlineTrainer

REST_SECONDS, NEWS_SECONDS = 0.5, 5.0
"""Between rounds; and between visits to a share when there is nothing to do there, or it has failed."""
BATCH = 16
"""Players to look for and matches to send in one round, so that neither keeps the other waiting."""
SECOND_LOOK_SECONDS, LONGEST_GAP = 15.0, 30.0
_log = logging.getLogger("playalike.live")


@dataclass
class _Search:
    matches: set[int]
    """The player's open ones."""
    since: float
    due: float


class ShareSync:
    """`erase(name, relearn)` takes a player out of the store, without telling the share.

    `on_notices` is given the hashed names of those who have just been forgotten elsewhere.
    """

    def __init__(
        self,
        place: str,
        store: Store,
        trainer: OnlineTrainer,
        erase: Callable[[str, bool], object],
        on_notices: Callable[[set[str]], object],
    ) -> None:
        self._place, self._store, self._trainer, self._erase = place, store, trainer, erase
        self._on_notices = on_notices
        self._ledger, self.lock = Ledger(store), threading.RLock()
        self._exchange: Exchange | None = None
        self._ledger.join(place)
        self._searches: dict[tuple[str, str], _Search] = {}
        self._changed, self._woken = threading.Condition(), threading.Event()
        self._begun = self._ended = 0
        self._visited_at, self._is_closed, self.trouble = -math.inf, False, ""
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def status(self) -> dict[str, Any]:
        return {
            "place": format_place(self._place),
            "trouble": self.trouble or None,
            "unsent_matches": self._ledger.unsent_count,
            "players_to_look_for": len(self._due()),
            "players_to_forget": self._ledger.due_count,
        }

    def opened(self, game: str, match: int, players: Iterable[str]) -> None:
        self._ledger.note_open(match)
        now = time.monotonic()
        for name in players:
            earlier = self._searches.get((game, name))
            self._searches[game, name] = _Search({match, *(earlier.matches if earlier else ())}, now, now)
        self._woken.set()

    def closed(self, match: int) -> None:
        for key, search in self._searches.copy().items():
            search.matches.discard(match)
            if not search.matches and self._searches.get(key) is search:
                self._searches.pop(key, None)

    def tell(self, seconds: float) -> bool:
        """Whether, in that time, the share has dropped everyone who was forgotten here."""
        self._visit_within(seconds)
        return not (self._ledger.due("announce") or self._ledger.due("clear"))

    def wait(self, seconds: float) -> bool:
        """Whether, in that time, a fresh visit was made and left nothing to do at the share."""
        end = time.monotonic() + seconds
        while self._visit_within(end - time.monotonic()) and not self.trouble:
            if not self._has_work():
                return True
        return False

    def close(self, seconds: float) -> None:
        """What cannot be sent in that time goes at the next start."""
        self._searches.clear()
        self.wait(seconds)
        self._is_closed = True
        self._woken.set()

    def _visit_within(self, seconds: float) -> bool:
        with self._changed:
            self._visited_at, begun = -math.inf, self._begun
            self._woken.set()
            return self._changed.wait_for(lambda: self._ended > begun, seconds)

    def _run(self) -> None:
        while not self._is_closed:
            self._woken.clear()
            self._round()
            with suppress(InputError):
                if not self.trouble and self._has_work():
                    continue
            self._woken.wait(REST_SECONDS)

    def _round(self) -> None:
        troubles = []

        def went_well(step: Callable[[], None]) -> bool:
            try:
                step()
            except InputError as error:
                troubles.append(str(error))
            except Exception as error:
                troubles.append(f"Sharing failed: {type(error).__name__}. The service's log says why.")
                _log.exception("Sharing failed.")
            return not troubles

        with self._changed, suppress(InputError):
            is_time = time.monotonic() - self._visited_at >= NEWS_SECONDS
            if not is_time and (self.trouble or not self._has_work()):
                return
            self._begun, self._visited_at = self._begun + 1, time.monotonic()
        if went_well(self._read_notices):
            # A share that can only be read is still of use.
            went_well(self._find_players)
            went_well(self._send)
        with self._changed:
            if (trouble := next(iter(troubles), "")) != self.trouble and not self._is_closed:
                _log.warning("%s", trouble or "The share can be used again.")
            self.trouble, self._ended = trouble, self._begun
            self._changed.notify_all()

    def _read_notices(self) -> None:
        # Some backends connect as they are made.
        self._exchange = self._exchange or Exchange(Share(self._place), self._store, self._ledger, self.lock)
        try:
            self._on_notices(self._exchange.read_notices())
        finally:
            self._exchange.erase(self._erase)

    def _send(self) -> None:
        assert self._exchange is not None
        self._exchange.announce()
        for game, match in self._ledger.unsent(BATCH):
            self._exchange.send(game, match)

    def _find_players(self) -> None:
        """Their last match may still be on its way, so a player is looked for more than once."""
        assert self._exchange is not None
        for key, search in self._due()[:BATCH]:
            # If this fails, the others go first next time.
            search.due = time.monotonic()
            self._trainer.take_in(*key, self._exchange.import_matches(*key))
            age = search.due - search.since
            if not self._store.clone(*key).exists():
                search.due += min(max(age, 1.0), LONGEST_GAP)
            elif age < SECOND_LOOK_SECONDS:
                search.due = search.since + SECOND_LOOK_SECONDS
            elif self._searches.get(key) is search:
                self._searches.pop(key, None)

    def _due(self) -> list[tuple[tuple[str, str], _Search]]:
        now, searches = time.monotonic(), self._searches.copy().items()
        due = [(key, search) for key, search in searches if search.due <= now]
        return sorted(due, key=lambda item: item[1].due)

    def _has_work(self) -> bool:
        return bool(self._due() or self._ledger.unsent(1) or self._ledger.due("announce"))

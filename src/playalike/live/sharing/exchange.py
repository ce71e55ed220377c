"""Transfers between a store and its share. Any of them may be interrupted and repeated."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from playalike._util.places import Place
from playalike.core.errors import NewerFormatError
from playalike.live.sharing.ledger import Ledger
from playalike.live.sharing.shards import (
    DamagedError,
    ShardContents,
    pack_match,
    unpack_shard,
    write_match,
)
from playalike.live.sharing.share import Notice, Shard, Share, hash_name
from playalike.live.takeover.action_pool import Example
from playalike.live.takeover.fields import normalise_names
from playalike.live.takeover.forgetting import Forgotten, InPlayError
from playalike.live.takeover.learning import MOST_DECISIONS
from playalike.live.takeover.store import Store

MOST_BORROWED = 100
"""Of a player's latest matches, however short they are."""
_log = logging.getLogger("playalike.live")


class Exchange:
    """`lock` keeps forgetting apart from work on recordings. It is never held while the share is asked."""

    def __init__(self, share: Share, store: Store, ledger: Ledger, lock: threading.RLock) -> None:
        self._share, self._store, self._ledger, self._lock = share, store, ledger, lock
        self._unreadable: set[Shard] = set()

    def read_notices(self) -> set[str]:
        """Gives the players of the notices that are new."""
        heard_at, asked_at = self._ledger.heard_at, time.time()
        self._share.check(may_be_new=not heard_at)
        players = self._ledger.note_notices(list(self._share.notices(heard_at)))
        self._ledger.heard_at = asked_at
        return players

    def erase(self, forget: Callable[[str, bool], object]) -> None:
        """Someone who is in an open match is forgotten once it has closed."""
        with self._lock:
            due = self._ledger.due("erase")
        names = self._ledger.names({notice.player for notice in due}) if due else {}
        for notice in due:
            with suppress(InPlayError):
                # With their name already gone, the shared models are all that is left to clear.
                if notice.player in names or notice.relearn:
                    with self._ledger.sending_again(name := names.get(notice.player, notice.player)):
                        forget(name, notice.relearn)
                self._ledger.mark_done("erase", notice)

    def announce(self) -> None:
        for notice in self._ledger.due("announce"):
            self._share.announce(notice)
            self._ledger.mark_done("announce", notice)
        # Whoever had the player clears up, so a shard that lands late is removed by its sender.
        for notice in self._ledger.due("clear"):
            self._share.clear(notice.player, self._ledger.life(notice.player))
            self._ledger.mark_done("clear", notice)

    def send(self, game: str, match: int) -> None:
        with self._lock:
            leaving, files = self._leaving(), {}
            shards = {n: p for n, p in self._ledger.shards(game, match).items() if p.player not in leaving}
            if any(shard.decisions for shard in shards.values()):
                example = (self._store.game(game)[0] or [None])[-1]
                try:
                    files = pack_match(self._store.recording(game, match), shards, example)
                except DamagedError as error:
                    _log.error("%s", error)
        for shard, content in files.items():
            self._share.put(shard, content)
        self._ledger.note_sent(match)

    def import_matches(self, game: str, player: str) -> Example | None:
        """Fetch those of their latest matches that the store lacks. Gives an example action from one."""
        life, latest, decisions = self._ledger.life(hash_name(player)), list[Shard](), 0
        for shard in reversed(self._share.shards(hash_name(player), hash_name(game))):
            if shard.life < life:
                self._share.remove(shard)
            elif shard.decisions and decisions < MOST_DECISIONS and len(latest) < MOST_BORROWED:
                latest.append(shard)
                decisions += shard.decisions
        example = None
        for shard in reversed(latest):
            if self._ledger.lacks(game, player, shard) and (own := self._fetch(shard)):
                self._keep(game, [own, *filter(None, map(self._fetch, own.companions))])
                example = own.example
        return example

    def _fetch(self, shard: Shard) -> ShardContents | None:
        if (
            shard in self._unreadable
            or not self._is_valid(shard)
            or (content := self._share.get(shard)) is None
        ):
            return None
        try:
            return unpack_shard(shard, content)
        except DamagedError as error:
            self._unreadable.add(shard)
            _log.error("%s", error)
            return None
        except NewerFormatError:
            self._unreadable.add(shard)
            raise

    def _keep(self, game: str, contents: list[ShardContents]) -> None:
        with self._lock:
            # Someone may have been forgotten while these were on their way.
            if contents := [one for one in contents if self._is_valid(one.shard)]:
                # The index goes first, so that `forget` would find the file.
                match = self._ledger.add_imported(game, contents[0].shard, [one.player for one in contents])
                write_match(contents, self._store.recording(game, match))
                self._store.update_match(game, match, {one.player: one.shard.decisions for one in contents})

    def _is_valid(self, shard: Shard) -> bool:
        return shard.life == self._ledger.life(shard.player) and shard.player not in self._leaving()

    def _leaving(self) -> set[str]:
        return {notice.player for notice in self._ledger.due("erase")}


def forget_in_share(player: str, place: Place, relearn: bool) -> Forgotten:
    """The notice goes first: from then on no service uses their play, even if it cannot be removed."""
    share, notice = Share(place), Notice.about(normalise_names([player])[0], relearn)
    share.check(may_be_new=False)
    share.announce(notice)
    remains = "Each service that uses this share forgets them when it next looks, or next starts."
    return Forgotten(decisions=share.clear(notice.player), clones=0, remains=remains)

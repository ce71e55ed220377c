"""Opens and closes the matches of one store, in whichever process they are played."""

import dataclasses
import logging
import threading
import weakref
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any, Protocol

import msgspec

from playalike._util.places import Place, url_of
from playalike._util.remote import check_backend
from playalike.clones.collection import Clones
from playalike.core.errors import InputError, counted, unknown
from playalike.live.sharing.ledger import UNTOLD, forget_everywhere, has_shared
from playalike.live.sharing.share import hash_name
from playalike.live.sharing.sync import ShareSync
from playalike.live.takeover.fairness import RewardHistory
from playalike.live.takeover.fields import flatten_fields, normalise_names, parse_spec
from playalike.live.takeover.forgetting import (
    Forgotten,
    InPlayError,
    add_remains,
    find_recordings,
    forget,
    note_leftovers,
)
from playalike.live.takeover.host import HostLostError, Hosts, HostStatus, MatchHost, Placement
from playalike.live.takeover.match import Admission
from playalike.live.takeover.protocol import Open, Reply
from playalike.live.takeover.roster import Roster
from playalike.live.takeover.store import Store
from playalike.live.takeover.trainer import OnlineTrainer

METHODS = ("personal", "dpbm")
MOST_MATCHES = 1000
FILING_SECONDS, SHARED_FILING_SECONDS, SHARING_SECONDS = 5.0, 30.0, 5.0
_log = logging.getLogger("playalike.live")


class Lobby(Protocol):
    def turn_out(self, is_leaving: Callable[[str], bool]) -> bool:
        """Unseat these players if they are waiting. False if one is too late for that."""


class MatchManager:
    """Any thread may call it. All but `relearn` and a tick may wait for the disk."""

    def __init__(
        self,
        folder: Path,
        clones: Clones | None = None,
        method: str = METHODS[0],
        most_matches: int = MOST_MATCHES,
        shares: bool = True,
        share: Place | None = None,
    ) -> None:
        if method not in METHODS:
            raise unknown("live method", method, METHODS)
        if share is not None:
            check_backend(share := url_of(share) or str(Path(share).absolute()))
        self.store, self.hosts, self._most = Store(folder), Hosts(), most_matches
        self._lobbies, self._lobbies_lock, self._lock = (
            weakref.WeakSet[Lobby](),
            threading.Lock(),
            threading.RLock(),
        )
        self.trainer = OnlineTrainer(self.store, self.hosts, method, shares)
        self.host = MatchHost(0, self, self.store.folder, clones)
        """That of this process."""
        self.add_host(0, self.host)
        self.sync = (
            None if share is None else ShareSync(share, self.store, self.trainer, self._erase, self._turn_out)
        )
        if self.sync:
            self.sync.start()

    def handle(self, message: str | bytes | Mapping[str, Any], owner: object) -> Reply:
        """Only the `owner` that opened a match may send its other messages."""
        return self.host.handle(message, owner)

    def open(self, message: Open, host: int, owner: object) -> None:
        name, players, own = message.match, normalise_names(message.players), self.hosts.by_number[host]
        if not players:
            raise InputError('"open" needs "players", with a name for each seat.')
        message = msgspec.structs.replace(message, players=players)
        with self._lock:
            if (placed := self._find(name)) is not None:
                holder, opening = placed.host, placed.opening
                is_same = (opening.game, opening.players) == (message.game, players)
                if holder.is_owned(name) and not (is_same and message.resume):
                    way = "with other players or as another game" if message.resume else "on a connection"
                    raise InputError(
                        f'The match "{name}" is already open {way}. Close it, or choose another name.'
                    )
                if is_same:
                    return self._resume(placed._replace(opening=message), own, owner)
                self._finish(name)
            self._start(message, own, owner)
        return None

    def restart(self, name: str, owner: object) -> None:
        """Close a match, and open another like it."""
        with self._lock:
            if (placed := self._find(name)) is not None:
                self._finish(name)
                self._start(placed.opening, placed.host, owner)

    def finish(self, name: str, number: int, waits: bool = True) -> None:
        if self._lock.acquire(waits):
            try:
                if (placed := self._find(name)) and placed.admission.number == number:
                    self._finish(name)
            finally:
                self._lock.release()

    def relearn(self, game: str, match: str, players: list[str], is_urgent: bool) -> None:
        self.trainer.relearn(game, match, players, is_urgent)

    def count_jobs(self, summaries: list[HostStatus]) -> int:
        return sum(summary.jobs for summary in summaries) + self.trainer.jobs

    def add_host(self, number: int, host: MatchHost) -> None:
        self.hosts.by_number[number] = host
        # With nothing compiled yet, the first match to open would wait longer than its client does.
        for game, shared in self.store.rows("SELECT name, shared FROM games WHERE shared > 0 LIMIT 1"):
            host.tell_roster(Roster.preload.__name__, game, shared)

    def remove_host(self, number: int) -> None:
        """Its process has ended, so its matches are filed as they stand."""
        with self._lock:
            host = self.hosts.by_number.pop(number)
            for name in [name for name, placed in self.hosts.placements.items() if placed.host is host]:
                self._abandon(name)

    def add_lobby(self, lobby: Lobby) -> None:
        with self._lobbies_lock:
            self._lobbies.add(lobby)

    def forget(self, player: str, relearn: bool = False) -> Forgotten:
        (player,) = normalise_names([player])
        recordings = find_recordings(self.store, player)
        forgotten = note_leftovers(self._erase(player, relearn, is_news=True), player, recordings)
        is_told = self.sync.tell(SHARING_SECONDS) if self.sync else not has_shared(self.store)
        return forgotten if is_told else add_remains(forgotten, UNTOLD)

    def close_matches(self) -> None:
        self.hosts.ask_each(lambda host: host.stop_sweeping())
        with self._lock:
            for name in list(self.hosts.placements):
                try:
                    self._finish(name)
                except InputError as error:
                    _log.error("The end of a match could not be saved: %s", error, extra={"match": name})

    def close(self) -> None:
        """Close every match, and give the trainer a moment to file them."""
        self.close_matches()
        self.trainer.quick.wait(SHARED_FILING_SECONDS if self.sync else FILING_SECONDS)
        if self.sync:
            self.sync.close(SHARING_SECONDS)
        self.trainer.close()
        self.store.close()

    def _find(self, name: str) -> Placement | None:
        if (placed := self.hosts.placements.get(name)) is not None:
            try:
                placed.host.is_owned(name)
            except HostLostError:
                self._abandon(name)
                return None
        return placed

    def _start(self, message: Open, host: MatchHost, owner: object) -> None:
        name, game, players, store = message.match, message.game, message.players, self.store
        kinds = message.kinds or ["unknown"] * len(players)
        if len(kinds) != len(players):
            raise InputError(f'"kinds" needs one for each of the {counted(len(players), "player")}.')
        if len(self.hosts.placements) >= self._most:
            raise InputError(
                f"{counted(self._most, 'match is', 'matches are')} open, which is the limit. Try again later."
            )
        opening = msgspec.structs.replace(message, kinds=kinds, setup=flatten_fields(message.setup or {}))
        spec = parse_spec(message.spec, len(players)) if message.spec else None
        facts = [store.player(game, player) for player in players]
        learnt, records = [each[0] for each in facts], [RewardHistory(**each[2] or {}) for each in facts]
        number, episode = store.open_match(game, name, players)
        shared, actions = store.game(game)[1], self._find_actions(game)
        admission = Admission(opening, spec, number, episode, shared, actions, learnt, records)
        spoilt = host.start(admission, owner)
        self.hosts.placements[name] = Placement(host, admission, message)
        if (newest := store.game(game)[1]) != shared:
            # It came while the host did not yet know the game.
            host.tell_roster(Roster.reload_population.__name__, game, newest)
        outdated = [
            p for p, (known, base, _) in zip(players, facts, strict=True) if known and abs(base) != shared
        ]
        self.trainer.ask(game, [*outdated, *spoilt])
        if self.sync:
            people = [player for player, kind in zip(players, kinds, strict=True) if kind != "bot"]
            self.sync.opened(game, number, people)
        _log.info("opened", extra={"match": name, "game": game, "seats": len(players)})

    def _find_actions(self, game: str) -> Any:
        """Some of a game's. Until a match has closed, only hosts have any."""
        stored = self.store.game(game)[0]
        return stored or next(filter(None, self.hosts.tell_rosters(Roster.get_actions, game)), None)

    def _resume(self, placed: Placement, host: MatchHost, owner: object) -> None:
        name, game = placed.opening.match, placed.opening.game
        if placed.host is host:
            self.hosts.placements[name] = placed
            host.resume(name, owner)
        else:
            progress = placed.host.hand_over(name)
            self.hosts.placements[name] = placed._replace(host=host)
            host.start(
                dataclasses.replace(placed.admission, actions=self._find_actions(game)), owner, progress
            )
            host.tell_roster(Roster.reload_population.__name__, game, self.store.game(game)[1])

    def _finish(self, name: str) -> None:
        host, admission, _ = self.hosts.placements[name]
        game, number = admission.opening.game, admission.number
        try:
            report = host.save(name, True)
        except HostLostError:
            report = None
        if report is None:
            return self._abandon(name)
        self.store.update_match(
            game, number, report.decisions, "closed", report.gains, report.actions or None
        )
        self._unplace(name, was_cut_off=False)
        if report.actions:
            self.hosts.tell_rosters(Roster.suggest_actions, game, report.actions)
        with suppress(HostLostError):
            host.drop(name)
        return _log.info("closed", extra={"match": name, "game": game, "steps": report.step + 1})

    def _abandon(self, name: str) -> None:
        self._unplace(name, was_cut_off=True)
        _log.error("A match was cut off, since its worker has ended.", extra={"match": name})

    def _unplace(self, name: str, was_cut_off: bool) -> None:
        admission = self.hosts.placements.pop(name).admission
        self.trainer.file(admission.opening.game, admission.number, was_cut_off)
        if self.sync:
            self.sync.closed(admission.number)

    def _turn_out(self, hashes: set[str]) -> bool:
        """Whoever stayed in a lobby would be recorded again when its match began."""
        with self._lobbies_lock:
            outcomes = [lobby.turn_out(lambda name: hash_name(name) in hashes) for lobby in self._lobbies]
        return all(outcomes)

    def _erase(self, player: str, relearn: bool, is_news: bool = False) -> Forgotten:
        if not self._turn_out({hash_name(player)}):
            raise InPlayError("They are in a match that is just starting. Ask again once it is over.")
        with self._lock:
            for name, (host, admission, _) in self.hosts.placements.copy().items():
                if player in admission.opening.players and self._find(name):
                    if host.is_owned(name):
                        raise InPlayError(f'They are playing in the match "{name}". Close it first.')
                    self._finish(name)
            games = [game for (game,) in self.store.rows("SELECT game FROM players WHERE name = ?", player)]
            with self.sync.lock if self.sync else nullcontext(), self.trainer.paused():
                forgotten = (forget_everywhere if is_news else forget)(self.store, player, relearn)
                was_given = any(self.hosts.tell_rosters(Roster.forget, player, games))
                for game, number in self.store.rows("SELECT name, shared FROM games WHERE shared > 0"):
                    self.hosts.tell_rosters(Roster.reload_population, game, number)
        self.trainer.catch_up()
        return (
            add_remains(forgotten, "Forget them in the folder of --clones too.") if was_given else forgotten
        )

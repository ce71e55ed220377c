"""Keeps every clone and each game's shared model up to date in the background, and files finished matches."""

import json
import logging
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from playalike.core.errors import InputError
from playalike.live.takeover import model_files
from playalike.live.takeover.action_pool import ActionPool, Example
from playalike.live.takeover.consensus import has_numbers_as_text
from playalike.live.takeover.fields import has_controls
from playalike.live.takeover.host import HostLostError, Hosts
from playalike.live.takeover.jobs import JobQueue, Worker, WorkerStoppedError
from playalike.live.takeover.learning import FEWEST_TO_PRACTISE, MOST_DECISIONS, MOST_SHARED, MOST_TO_PRACTISE
from playalike.live.takeover.model_files import SharedModel
from playalike.live.takeover.roster import Roster
from playalike.live.takeover.store import Store

FEWEST_SHARED, MOST_UNSHARED = 500, 2_000_000
"""The shared model is learnt anew whenever a game's play has doubled, within these bounds."""
MOST_MOVED = 1000
_LATEST_PLAYERS = """
    SELECT json_group_array(player) FROM (
        SELECT player, max(match) AS latest FROM seats WHERE game = ? AND decisions > 0
        GROUP BY player ORDER BY latest DESC LIMIT ?
    ) GROUP BY latest ORDER BY latest DESC
"""
_log = logging.getLogger("playalike.live")


class SharedTrainer:
    """Decides when each game's shared model is learnt.

    A plain model is learnt first, since that is quick, and then another that practises.

    Once practice has helped, only practised models follow, or stand-ins would get worse in between.
    """

    def __init__(self, store: Store, hosts: Hosts, ask: Callable[[str, Sequence[str]], None]) -> None:
        self._store, self._hosts, self._ask = store, hosts, ask
        # Practice takes minutes, for which no other game's first model should wait.
        self.learning, self.practice = JobQueue(), JobQueue()
        self._renewals, self._tried = Counter[str](), dict[str, int]()
        self._practising = set[str]()

    def check(self, game: str) -> None:
        self.learning.add(game, partial(self._learn_if_due, game))

    def _learn_if_due(self, game: str, worker: Worker) -> None:
        actions, number, known = self._store.game(game)
        current, due = self._load(game, number), min(max(known, FEWEST_SHARED), MOST_UNSHARED)
        is_outdated = current is not None and _is_outdated(current, actions)
        is_tuned = current is not None and current.tuned is not None and not is_outdated
        if is_outdated:
            # Learning it again may well give the same, so each try waits for more play than the last.
            due = min(due, FEWEST_SHARED * (2 ** self._renewals[game] - 1))
        elif game in self._practising and current and (is_tuned or known >= MOST_SHARED):
            # On a busy service, play doubles faster than practice can end.
            return
        if self._store.decisions(game, None) - known >= due:
            self._renewals[game] = is_outdated * (self._renewals[game] + 1)
            self.practice.cancel(game)
            self._practising.discard(game)
            if not is_tuned:
                self._learn(game, "share", MOST_SHARED, worker)
        elif not current or current.has_practised or self._tried.get(game) == number:
            return
        _, number, known = self._store.game(game)
        if is_tuned or known >= FEWEST_TO_PRACTISE:
            self._tried[game] = number
            self._practising.add(game)
            self.practice.add(game, partial(self._practise, game))

    def _practise(self, game: str, worker: Worker) -> None:
        try:
            outcome = self._learn(game, "practise", MOST_TO_PRACTISE, worker)
        finally:
            # After a pause it starts again.
            if not self.practice.is_paused:
                self._practising.discard(game)
        self._practising.discard(game)
        _log.info("practised", extra={"game": game, "outcome": outcome})
        self.check(game)

    def _learn(self, game: str, function: str, most: int, worker: Worker) -> str | None:
        store, number = self._store, self._store.game(game)[1]
        recordings, total = store.latest(game, None, most)
        try:
            outcome: str | None = worker.do(function, recordings, store.shared_model(game, number + 1))
        except InputError as error:
            # It is tried again when there is twice the play, and not at every round.
            if not isinstance(error, WorkerStoppedError):
                store.note_shared(game, number, total)
            raise
        finally:
            worker.stop()  # JAX gives no memory back.
        store.note_shared(game, number + bool(outcome), total)
        if outcome:
            self._hosts.tell_rosters(Roster.reload_population, game, number + 1)
            # Clones on the newest shared model are better. Any others move when they next play.
            for (players,) in store.rows(_LATEST_PLAYERS, game, MOST_MOVED):
                self._ask(game, json.loads(players))
        return outcome

    def _load(self, game: str, number: int) -> SharedModel | None:
        try:
            return model_files.load_shared(self._store.shared_model(game, number))
        except InputError:
            return None


def _is_outdated(shared: SharedModel, actions: object) -> bool:
    """Whether it has other controls than most players now, or a number as text."""
    spec, usual = shared.plain.spec, ActionPool(actions).usual
    return has_numbers_as_text(spec) or (
        usual is not None and not has_controls(spec, usual.flat, all_of_them=True)
    )


class OnlineTrainer:
    def __init__(self, store: Store, hosts: Hosts, method: str, shares: bool = True) -> None:
        """Unless it `shares`, no model is learnt from more than one player."""
        self._store, self._hosts, self._method, self._shares = store, hosts, method, shares
        self._waiting: dict[tuple[str, str], float] = {}
        """Since when each player's clone has been asked for. However often that is, it is learnt once."""
        self._playing: dict[tuple[str, str], str] = {}
        """The open match in which each of those is, whose latest rows count too."""
        self.quick, self.shared = JobQueue(), SharedTrainer(store, hosts, self.ask)
        self._queues = self.quick, self.shared.learning, self.shared.practice
        self.on_refresh: Callable[[int, float, bool], None] = lambda clones, seconds, is_urgent: None
        """Told how many clones were refreshed, and how long after they were asked for."""
        self.quick.worker.start()
        for game, match, state in store.rows("SELECT game, id, state FROM matches WHERE state != 'filed'"):
            self.file(game, match, was_cut_off=state == "open")
        self.catch_up()

    @property
    def jobs(self) -> int:
        # A job may add one to another queue as it ends, so they are counted in both directions.
        return max(sum(map(len, self._queues)), sum(map(len, reversed(self._queues))))

    @property
    def failures(self) -> int:
        return sum(queue.failures for queue in self._queues)

    def catch_up(self) -> None:
        """Ask for every model that is behind the play in the store."""
        store = self._store
        for game, *players in store.rows(
            "SELECT game, name FROM players WHERE learnt < "
            "(SELECT sum(decisions) FROM seats WHERE seats.game = players.game AND player = name)"
        ):
            self.ask(game, players)
        for (game,) in store.rows("SELECT name FROM games") if self._shares else ():
            self.shared.check(game)

    def relearn(self, game: str, match: str, players: Sequence[str], is_urgent: bool) -> None:
        self._playing.update({(game, name): match for name in players})
        self.ask(game, players, is_urgent)

    def ask(self, game: str, players: Sequence[str], first: bool = False) -> None:
        if players := [name for name in dict.fromkeys(players) if first or (game, name) not in self._waiting]:
            now = time.monotonic()
            self._waiting.update({(game, name): now for name in players})
            self.quick.add(
                (game, first, *players), partial(self._refresh_waiting, game, players, first), first
            )

    def take_in(self, game: str, name: str, example: Example | None) -> None:
        """The store may have gained play of theirs that was recorded elsewhere."""
        if example:
            self._hosts.tell_rosters(Roster.suggest_actions, game, [example])
        if self._store.player(game, name)[0] < self._store.decisions(game, name):
            self.ask(game, [name], first=not self._store.clone(game, name).exists())

    def file(self, game: str, match: int, was_cut_off: bool = False) -> None:
        self.quick.add(("file", match), partial(self._file, game, match, was_cut_off))

    def wait(self, seconds: float) -> bool:
        """Whether everything was learnt in time."""
        end = time.monotonic() + seconds
        while self.jobs:
            if not all(queue.wait(end - time.monotonic()) for queue in self._queues):
                return False
        return True

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For changing the store."""
        with ExitStack() as stack:
            for queue in self._queues:
                stack.enter_context(queue.paused())
            yield

    def close(self) -> None:
        """What is left undone is taken up at the next start."""
        for queue in self._queues:
            queue.close()

    def _refresh_waiting(self, game: str, players: Sequence[str], is_urgent: bool, worker: Worker) -> None:
        asked = {name: since for name in players if (since := self._waiting.pop((game, name), None))}
        if not asked:
            return
        try:
            made = self._refresh(game, list(asked), worker)
        except WorkerStoppedError:
            if self.quick.is_paused:
                self._waiting.update({(game, name): since for name, since in asked.items()})
            raise
        self.on_refresh(made, time.monotonic() - min(asked.values()), is_urgent)
        self._tidy(game)
        if self._shares:
            self.shared.check(game)

    def _refresh(self, game: str, players: Sequence[str], worker: Worker) -> int:
        store = self._store
        for match in {self._playing.pop((game, name), "") for name in players}:
            self._save_open(match)
        latest = {name: store.latest(game, name, MOST_DECISIONS) for name in players}
        number = store.game(game)[1]
        shared = store.shared_model(game, number) if store.shared_model(game, number).exists() else None
        recordings = sorted({path for paths, _ in latest.values() for path in paths})
        folders = {name: store.clone(game, name) for name in players if latest[name][1]}
        made = worker.do("refresh", recordings, folders, shared, self._method)
        bases = {name: number if made.get(name) else -number for name in folders}
        store.note_clones(game, {name: (latest[name][1], base) for name, base in bases.items()})
        self._hosts.tell_rosters(Roster.reload_clones, game, list(made))
        return len(made)

    def _save_open(self, match: str) -> None:
        with suppress(HostLostError):
            if (placed := self._hosts.placements.get(match)) and (report := placed.host.save(match, False)):
                self._store.update_match(
                    placed.admission.opening.game, placed.admission.number, report.decisions
                )

    def _file(self, game: str, match: int, was_cut_off: bool, worker: Worker) -> None:
        try:
            decisions, gains = worker.do("file", self._store.recording(game, match))
        except WorkerStoppedError:
            raise
        except InputError:
            self._store.update_match(game, match, {}, "unreadable")
            raise
        # Records are saved as a match closes, which one that was cut off never did.
        self._store.update_match(game, match, decisions, "filed", gains.items() if was_cut_off else ())
        self.ask(
            game, [p for p in decisions if self._store.player(game, p)[0] < self._store.decisions(game, p)]
        )

    def _tidy(self, game: str) -> None:
        """Remove the older shared models that no clone rests on any more."""
        store, newest = self._store, self._store.game(game)[1]
        for number in range(1, newest):
            folder = store.shared_model(game, number)
            resting = "SELECT 1 FROM players WHERE game = ? AND base = ? LIMIT 1"
            if folder.exists() and not store.rows(resting, game, number):
                shutil.rmtree(folder, ignore_errors=True)

"""The games and players of one process's open matches, with their models ready to play."""

import logging
import threading
import weakref
from collections import deque
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path
from typing import Any

from playalike.clones.collection import Clones
from playalike.clones.model import Model
from playalike.core.agent import Player
from playalike.core.errors import InputError
from playalike.live.takeover import model_files
from playalike.live.takeover.action_pool import ActionPool
from playalike.live.takeover.stand_in import SharedBuffers
from playalike.live.takeover.state import GameState, PlayerState
from playalike.live.takeover.store import StorePaths
from playalike.sim.registry import stored_game

GAMES_KEPT = 8
"""The latest stay in memory between their matches."""
_log = logging.getLogger("playalike.live")


class GivenClones:
    """Each name always gives the very same player, so that a stand-in can tell that nothing has changed."""

    def __init__(self, clones: Clones) -> None:
        self._clones, self.population, self._own = clones, clones.population, cache(clones.__getitem__)
        self._dropped: set[str] = set()

    def player(self, name: str) -> Player | None:
        return self._own(name) if name in self._clones and name not in self._dropped else None

    def drop(self, name: str) -> bool:
        """Whether they have a clone here, which is then no longer used."""
        self._dropped |= {name} & set(self._clones)
        return name in self._dropped


def find_bot(game: str) -> Player | None:
    """The first stock bot of one of our games."""
    return next(iter(found.bots().values()), None) if (found := stored_game(game)) else None


class Roster:
    """Its methods may wait for the disk, and any thread may call them."""

    def __init__(self, folder: Path, clones: Clones | None) -> None:
        self.paths, self.workspace, self._lock = StorePaths(folder), SharedBuffers(), threading.RLock()
        self.given = GivenClones(clones) if clones else None
        if self.given:
            self.workspace.prepare(self.given.population)
        self._games = weakref.WeakValueDictionary[str, GameState]()
        self._players = weakref.WeakValueDictionary[tuple[str, str], PlayerState]()
        self._latest = deque[GameState](maxlen=GAMES_KEPT)

    def find_game(self, name: str, shared_model: int, actions: Any) -> GameState:
        with self._lock:
            if (state := self._games.get(name)) is None:
                spec = game.spec if (game := stored_game(name)) else None
                population = self._load_shared(name, shared_model)
                state = GameState(name, ActionPool(actions), spec, find_bot(name), population)
                self._games[name] = state
                self._latest.append(state)
            elif actions:
                state.action_pool.fill(actions)
            return state

    def preload(self, game: str, shared_model: int) -> None:
        self._load_shared(game, shared_model)

    def find_player(self, game: str, name: str, learnt: int) -> PlayerState:
        with self._lock:
            if (state := self._players.get((game, name))) is None:
                state = self._players[game, name] = PlayerState(name, self._load_clone(game, name), learnt)
            return state

    def get_actions(self, game: str) -> Any:
        return state.action_pool.to_json() if (state := self._games.get(game)) else None

    def suggest_actions(self, game: str, actions: Any) -> None:
        if state := self._games.get(game):
            state.action_pool.fill(actions)

    def reload_clones(self, game: str, players: Collection[str]) -> None:
        for name in players:
            with self._lock:
                if (state := self._players.get((game, name))) is not None:
                    state.clone, state.is_awaited = self._load_clone(game, name) or state.clone, False

    def reload_population(self, game: str, shared_model: int) -> None:
        with self._lock:
            if (state := self._games.get(game)) is not None:
                state.population = self._load_shared(game, shared_model)

    def forget(self, player: str, games: Collection[str]) -> bool:
        """Drop what the store no longer has, and these games' actions. True if a given clone was theirs."""
        with self._lock:
            for (game, name), state in list(self._players.items()):
                if name == player:
                    del self._players[game, name]
                state.clone = state.clone if self.paths.clone(game, name).exists() else None
            for game_state in filter(None, map(self._games.get, games)):
                game_state.action_pool.blank()
        return bool(self.given and self.given.drop(player))

    def _load_clone(self, game: str, name: str) -> Player | None:
        return self._load(model_files.load, self.paths.clone(game, name))

    def _load_shared(self, game: str, number: int) -> Player | None:
        return self._load(
            lambda folder: model_files.load_shared(folder).best, self.paths.shared_model(game, number)
        )

    def _load(self, load: Callable[[Path], Model], folder: Path) -> Player | None:
        """A model that is damaged is done without. It is replaced at the next refresh."""
        if not (folder / model_files.FORMAT.file).exists():
            return None
        try:
            self.workspace.prepare(player := Player("", load(folder)))
        except InputError as error:
            _log.error("%s", error)
            return None
        return player

"""One copy of a hosted match. It goes through the manager like any other game's."""

import copy
import random
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np
from pydantic_core import to_json

from playalike.core import event_log
from playalike.core.agent import Player
from playalike.core.arrays import Bools, Floats, Records
from playalike.core.game import Game, Outcome
from playalike.core.spec import Choice, Values
from playalike.live.manager import MatchManager
from playalike.live.result import Scoreboard
from playalike.live.rooms.guests import SILENCE_SECONDS, Guest
from playalike.live.solo.hosted import Absent
from playalike.live.takeover.presence import DEADLINE, REPEAT, STEADY, Seats
from playalike.sim.match import Lineup, Match
from playalike.sim.recording import Turn
from playalike.sim.sketch import Sketcher

HOST = object()
"""To the manager, what stands for the connection of every hosted match."""
CHOOSING_SECONDS, ABSENT_SECONDS = 10.0, 2.0
"""In a game with no clock: how long a person has to decide, and how long if they let the last chance pass."""
THINKING_SECONDS = (0.4, 1.6)
"""How long a stand-in takes there. An answer at once would give it away."""


class StepView:
    """What the table's pages are shown of a step. One that saw the step before needs only the changes."""

    def __init__(self, table: "Table", sounds: list[str]) -> None:
        self.step, self._picture, self._names = (
            table.turn.step,
            table.game.picture(table.state[0]),
            table.names,
        )
        self.sounds, self.changes = sounds, to_json(table.sketcher.sketch(self._picture)).decode()
        self._game, hides = table.game, type(table.game).picture_for is not Game.picture_for
        self._state = table.state.copy() if hides else None

    def sketch_for(self, seat: int, *, follows: bool) -> str:
        """All seats share the spectator's, unless the game gives each a picture of its own."""
        if self._state is None:
            return self.changes if follows else self.whole
        return to_json(Sketcher(self._names).sketch(self._game.picture_for(self._state[0], seat))).decode()

    @cached_property
    def whole(self) -> str:
        return to_json(Sketcher(self._names).sketch(self._picture)).decode()


class Table:
    def __init__(
        self,
        manager: MatchManager,
        match: str,
        game: Game,
        names: Sequence[str],
        setup: Values,
        seed: int,
        length: int,
    ) -> None:
        self.game, self.match, self.names, self._manager, self.length = game, match, names, manager, length
        self.guests: dict[int, Guest] = {}
        """By seat. Any other seat is a stand-in's."""
        self.state, count = game.start([setup], np.array([seed])), len(names)
        self._seats = Seats(count, *((DEADLINE - SILENCE_SECONDS, STEADY) if game.tick_seconds else (0, 0)))
        self._news: list[dict[str, Any]] = [{} for _ in names]
        self._tally, self._dice = Scoreboard(count), random.Random(seed)
        self._missed: set[int] = set()
        self._setup = setup
        self._rivals: Lineup | None = None
        self.deciders = [Counter[str | None]() for _ in names]
        """For each seat, how many decisions each stand-in made. None stands for the seat's player."""
        self.stood_in = [False] * count
        """For each seat, whether a stand-in made its latest decision."""
        self.inputs = [0] * count
        """For each seat, how many of its player's own decisions did something."""
        self.sketcher = Sketcher(names)
        self._begin(0, 0.0, [])

    @property
    def is_over(self) -> bool:
        return not self.turn.moving.any()

    @property
    def round(self) -> int | None:
        return None if self.turn.rounds is None else int(self.turn.rounds[0])

    def allowed(self, guest: Guest) -> list[str]:
        masks, seat = self.turn.masks, guest.seat
        return (
            guest.hands.allowed(None if masks is None else masks[0, seat])
            if self.turn.moving[0, seat]
            else []
        )

    def start(self, now: float, rival: Player | None) -> None:
        self._since = now
        if rival is not None:
            person = Player("", Absent(self.game.spec))
            players = [person if seat in self.guests else rival for seat in self.game.spec.seats]
            self._rivals = Lineup(
                self.game, [Match(self.match, players, self._setup)], np.random.default_rng()
            )

    def is_due(self, now: float) -> bool:
        """With no clock, a step waits for everyone who is there."""
        if self.game.tick_seconds:
            return True
        for seat in np.flatnonzero(self.turn.moving[0]).tolist():
            guest, waited = self.guests.get(seat), now - self._since
            if guest is not None and guest.is_heard(now):
                patience = ABSENT_SECONDS if seat in self._missed else CHOOSING_SECONDS
                if not guest.hands.has_decided and waited < patience:
                    return False
            elif waited < self._thinking:
                return False
        return True

    def step(self, now: float) -> None:
        game, turn = self.game, self.turn
        by_rivals = None if self._rivals is None else self._rivals.decide(turn)
        asked = self._seats.asked([self._entry(seat, now, by_rivals) for seat in game.spec.seats], now)
        tick: Any = {
            "type": "tick",
            "match": self.match,
            "step": turn.step,
            "round": self.round,
            "seats": asked,
        }
        decided = self._seats.answered(asked, self._manager.handle(tick, HOST)["seats"])
        actions = np.array([[game.spec.encode("act", seat and seat["action"]) for seat in decided]])
        outcome = game.step(self.state, actions)
        if self._rivals is not None:
            self._rivals.tell(turn, actions, outcome)
        for seat, decision in enumerate(decided):
            if decision is not None and decision["by"] != REPEAT:
                self.deciders[seat][decision["by"]] += 1
                self.stood_in[seat] = decision["by"] is not None
                self.inputs[seat] += decision["by"] is None and decision["action"] != game.idle
        self._note(outcome, turn.moving)
        sounds = game.controller.sounds if game.controller else {}
        kinds = {game.event_kinds[kind] for kind in outcome.events["kind"]}
        self._begin(turn.step + 1, now, sorted({sounds[kind] for kind in kinds if kind in sounds}))

    def forked(self, match: str, guest: Guest) -> Self:
        """The guest goes on in the copy, in which everyone else is replaced, and is replaced here."""
        self._manager.host.fork(self.match, match)
        other = copy.copy(self)
        for part in ("state", "_seats", "_news", "_tally", "_dice", "_missed", "deciders", "inputs"):
            setattr(other, part, copy.deepcopy(getattr(self, part)))
        other.stood_in = self.stood_in.copy()
        other.match, other.sketcher, other.guests = match, copy.copy(self.sketcher), {guest.seat: guest}
        del self.guests[guest.seat]
        return other

    def closing(self) -> Any:
        return {"type": "close", "match": self.match, "seats": [news or None for news in self._news]}

    def result(self, seat: int) -> dict[str, Any]:
        return self._tally.result(self.game, self.state, self.names, seat, self.is_over)

    def _begin(self, step: int, now: float, sounds: list[str]) -> None:
        self.turn = Turn.of(self.game, self.state, step, self.game.to_move(self.state) & (step < self.length))
        self._since, self._thinking = now, self._dice.uniform(*THINKING_SECONDS)
        self.frame = StepView(self, sounds)

    def _entry(self, seat: int, now: float, by_rivals: Floats | None) -> dict[str, Any] | None:
        spec, turn, entry = self.game.spec, self.turn, dict(self._news[seat])
        if not turn.moving[0, seat]:
            return entry or None
        entry["observation"] = spec.decode("obs", turn.observations[0, seat])
        if turn.masks is not None:
            choices = (control for control in spec.controls if isinstance(control, Choice))
            flags = turn.masks[0, seat]
            entry["legal"] = {
                c.name: list(compress(c.values, flags[spec.mask_slices[c.name]])) for c in choices
            }
        if (guest := self.guests.get(seat)) is not None:
            guest.hands.keep_only(self.allowed(guest))
            if guest.is_heard(now) and (self.game.tick_seconds or guest.hands.has_decided):
                entry["action"] = guest.hands.action(self.state[0], seat)
            self._missed = self._missed - {seat} if "action" in entry else self._missed | {seat}
        elif by_rivals is not None:
            entry["action"] = spec.decode("act", by_rivals[0, seat])
        return entry

    def _note(self, outcome: Outcome, moving: Bools) -> None:
        events: Records = outcome.events
        kinds, keepers = self.game.event_kinds, event_log.keepers(events, moving)
        self._tally.add(self.game, outcome)
        texts = event_log.cells(events, keepers, kinds, len(self.names)) if len(events) else None
        for seat in self.game.spec.seats:
            afters = self.game.spec.decode("after", outcome.afters[0, seat])
            self._news[seat] = {
                "reward": float(outcome.rewards[0, seat]),
                "after": {name: value for name, value in afters.items() if value is not None},
                "events": None if texts is None else texts[seat],
            }

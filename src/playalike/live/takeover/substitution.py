"""Who plays an empty seat, and how their action is made to fit it."""

import json
import random
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from playalike.core.agent import Player, Seat
from playalike.core.errors import InputError, listing
from playalike.core.spec import Spec
from playalike.live.takeover.action_pool import Example
from playalike.live.takeover.fairness import BOT, CLONE, DRAWS, POPULATION
from playalike.live.takeover.fields import flatten_fields, has_controls, respell
from playalike.live.takeover.intake import Intake
from playalike.live.takeover.presence import is_legal
from playalike.live.takeover.protocol import Fields, Reply
from playalike.live.takeover.recorder import REMEMBERED, JournalRow, MatchRecorder
from playalike.live.takeover.roster import Roster
from playalike.live.takeover.stand_in import StandIn
from playalike.live.takeover.state import GameState, SeatState

NOTHING_KNOWN = 'No action of this game is known yet, so a seat got none. Send one, or "legal", or a "spec".'


@dataclass
class _OwnActions:
    """A cache of the latest actions that a seat's player made in person."""

    actions: deque[Fields] = field(default_factory=lambda: deque(maxlen=REMEMBERED))
    sent: int = -1
    step: int = -1


class Substitution:
    """Fills the empty seats of one match."""

    def __init__(
        self,
        roster: Roster,
        game_state: GameState,
        spec: Spec | None,
        recorder: MatchRecorder,
        intake: Intake,
    ) -> None:
        self._given, self._workspace, self._game_state = roster.given, roster.workspace, game_state
        self._spec, self._intake, self._recorder = spec, intake, recorder
        self._own_actions: dict[int, _OwnActions] = defaultdict(_OwnActions)
        self._dice, self.warning = random.Random(), ""

    def play(self, seat: SeatState, row: JournalRow, is_first_tick: bool) -> Reply | None:
        """Fill in the row's action, and give the seat's part of the reply."""
        like, last, legal = self._intake.find_example(seat), self._recorder.latest[seat.number], row.legal
        if seat.stand_in and seat.stand_in.player is seat.player_state.clone and not self._given:
            row.by = CLONE
        else:
            row.by, player = next(self._list_candidates(seat, row, like, is_first_tick), (DRAWS, None))
            self._seat(seat, row, player)
        action = seat.stand_in and seat.stand_in.decide(row)
        if action and seat.stand_in:
            if seat.stand_in.lacking:
                self._warn_of(seat.stand_in.lacking, is_used=True)
            if like is None and seat.stand_in.spec.held:
                # The game has sent no action yet, but the clone's log had lists of keys.
                nested = seat.stand_in.spec.shapes["act"].nest(action, seat.number)
                like = Example(action := flatten_fields(nested), nested)
            action = self._adapt(seat, action, like, legal or {})
            if last and self._dice.random() < seat.record.hesitation and is_legal(last.act, legal):
                # What it last picked may have gone.
                targets = tuple(target.name for target in seat.stand_in.spec.targets.values())
                picks = {name: x for name, x in action.items() if any(t.endswith(name) for t in targets)}
                action = last.act | picks
        if not action or not is_legal(action, legal):
            action, row.by = self._draw(seat, like, legal or {}), DRAWS
            self._game_state.targets.learn(filter(None, self._recorder.latest))
            action = self._game_state.targets.retarget(action, row, self._dice)
        if not action:
            self.warning = self.warning or NOTHING_KNOWN
            return None
        row.act, seat.action_before = action, last.act if last else {}
        return {"action": like.shaped(action) if like else action, "by": row.by}

    def _seat(self, seat: SeatState, row: JournalRow, player: Player | None) -> None:
        earlier, last = seat.stand_in, self._recorder.latest[seat.number]
        if player is None:
            seat.stand_in = None
        elif earlier is None or earlier.player is not player:
            if earlier and last and last.by == row.by and not self._workspace.allows_swap(id(self)):
                return
            try:
                place, seed = Seat(player.name, seat.number, row.setup or {}), self._dice.getrandbits(31)
                seat.stand_in = StandIn(player, place, self._recorder, seed, self._workspace)
            except InputError:
                seat.stand_in = None  # It cannot read the set-up.
            if earlier and seat.stand_in:
                seat.stand_in.succeed(earlier)

    def _list_candidates(
        self, seat: SeatState, row: JournalRow, like: Example | None, is_first_tick: bool
    ) -> Iterator[tuple[str, Player]]:
        """Best first. Models that the service learnt can do without an observation; the rest cannot."""
        given, game_state, current = self._given, self._game_state, seat.stand_in and seat.stand_in.player
        for by, player, is_ours in (
            (CLONE, given and given.player(seat.player_state.name), False),
            (CLONE, seat.player_state.clone, True),
            (POPULATION, given and given.population, False),
            (POPULATION, game_state.population, True),
            (BOT, game_state.bot, False),
        ):
            if player and player is current:
                yield by, player
            elif player:
                spec = player.policy.spec
                # Other matches say too little to part a player from their own clone.
                is_trusted = player is seat.player_state.clone and is_first_tick
                if like and not is_trusted and not has_controls(spec, like.flat):
                    continue
                lacking = spec.shapes["obs"].read(row.observation, seat.number).missing
                if by == BOT and lacking:
                    continue
                is_used = is_ours or 2 * len(lacking) <= len(spec.observations)
                if lacking:
                    self._warn_of(lacking, is_used)
                if is_used:
                    yield by, player

    def _warn_of(self, lacking: Sequence[str], is_used: bool) -> None:
        outcome = "Stand-ins play less well" if is_used else "The given clones are not used"
        self.warning = self.warning or f"{outcome}: the observation lacks {listing(lacking)}."

    def _adapt(self, seat: SeatState, action: Fields, like: Example | None, legal: Fields) -> Fields:
        """A policy's action with this seat's controls."""
        assert seat.stand_in is not None
        spec, is_own = seat.stand_in.spec, seat.stand_in.player is seat.player_state.clone
        if like and action.keys() != like.flat.keys() and has_controls(spec, like.flat):
            action = respell(spec, action, like.flat, keeps_more=is_own)
            if like.flat.keys() - action.keys() - {target.name for target in spec.targets.values()}:
                # A new build has a control that this clone has yet to learn.
                action = self._draw(seat, like, legal) | action
        # A choice among numbers and words is learnt as words.
        for name, value in action.items():
            if type(value) is str and value.lstrip("-")[:1].isdecimal():
                seen = (*self._recall_own(seat), *self._game_state.action_pool.find_alike(like))
                known = [*legal.get(name, ()), *(one.get(name) for one in seen)]
                if value not in known and any(type(one) in (int, float) for one in known):
                    with suppress(ValueError):
                        action = action | {name: json.loads(value)}
        return action

    def _draw(self, seat: SeatState, like: Example | None, legal: Fields) -> Fields:
        own = self._intake.forms.keep_common(self._recall_own(seat))
        return self._game_state.action_pool.draw(own, like, legal, self._spec, self._dice)

    def _recall_own(self, seat: SeatState) -> deque[Fields]:
        if (own := self._own_actions[seat.number]).sent != seat.actions_sent:
            rows = self._recorder.recall(seat.number, own.step + 1)
            self._game_state.targets.learn(rows)
            own.actions += (row.act for row in rows if row.by is None)
            own.sent, own.step = seat.actions_sent, rows[-1].step if rows else own.step
        return own.actions

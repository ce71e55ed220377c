"""From a tick's seats to rows. What is new to the match is checked, and the rest is taken as it comes."""

from collections.abc import Collection, Sequence
from typing import Any

from msgspec import UNSET, Raw
from msgspec.structs import astuple

from playalike.core.errors import InputError, counted, listing
from playalike.core.schema.nested import flatten
from playalike.core.spec import Role, Spec
from playalike.live.takeover.action_pool import Example, Forms
from playalike.live.takeover.checking import Checker
from playalike.live.takeover.decoding import KnownForm
from playalike.live.takeover.fields import DEEPEST, flatten_fields
from playalike.live.takeover.protocol import Fields, Tick, TickSeat
from playalike.live.takeover.recorder import JournalRow, encode
from playalike.live.takeover.state import GameState, SeatState

SAMPLING = 17
"""After a seat's first so many actions, only one in so many is kept as an example."""
_CHECKED: tuple[Role, ...] = ("obs", "act", "after")


class Intake:
    """Reads the ticks of one match."""

    def __init__(
        self, game_state: GameState, spec: Spec | None, seats: list[SeatState], episode: str, setup: Fields
    ) -> None:
        self._pool, self._spec, self._seats = game_state.action_pool, spec, seats
        self._episode, self._setup = episode, setup or None
        self.forms, self.known_form = Forms(self._pool.usual), KnownForm()
        known = spec or (game_state.population.policy.spec if game_state.population else None)
        self._checkers = {role: Checker(role, known) for role in _CHECKED}
        self.faults: list[str] = []
        """What did not fit the game's spec in the latest message."""

    def read(self, message: Tick, latest: list[JournalRow | None]) -> list[tuple[SeatState, JournalRow]]:
        """A row for each seat that has a decision. Its action is empty if the person sent none."""
        self.check_outcomes(message.seats, latest)
        rows, examples, new, is_settled = [], [], [], True
        for seat, entry in zip(self._seats, message.seats, strict=True):
            if entry is None:
                continue
            seen: Any = entry.observation
            sent = entry.action
            if seen is UNSET and not sent and any(part is not UNSET for part in astuple(entry)):
                continue
            if type(seen) is not Raw:
                new.append(self._check("obs", seen or {}))
                seen = Raw(encode(new[-1]))
                is_settled &= self._checkers["obs"].is_settled
            name, when = seat.player_state.name, message.time
            row = JournalRow(self._episode, message.step, seat.number, name, seat.kind, seen, {}, when)
            row.round, row.setup = message.round, self._setup
            if entry.legal is not UNSET and entry.legal is not None:
                row.legal = self._name_controls(seat, entry.legal, sent or None)
            if sent:
                row.act = flat = flatten_fields(sent)
                row.by = entry.by or None
                if (form := (*flat, *map(type, flat.values()))) not in seat.sound_forms:
                    row.act = flatten_fields(self._check("act", sent, row.legal or ()))
                    examples.append((seat, row, sent, form if self._checkers["act"].is_settled else None, 1))
                elif (count := seat.actions_sent) < SAMPLING or not count % SAMPLING:
                    examples.append((seat, row, sent, None, 1 if count < SAMPLING else SAMPLING))
                seat.actions_sent += 1
            rows.append((seat, row))
        for example in examples:
            self._note_example(*example)
        if new and is_settled:
            self.known_form.admit(new)
        return rows

    def check_outcomes(self, entries: Sequence[TickSeat | None], latest: list[JournalRow | None]) -> None:
        """Each `after` becomes all that is then known of what followed the seat's latest decision."""
        if len(entries) != len(self._seats):
            seats = counted(len(self._seats), "seat")
            raise InputError(
                f"The match has {seats}, not {len(entries)}. Send null for one with nothing to decide."
            )
        self.faults = []
        for number, entry in enumerate(entries):
            if entry is not None and entry.after and (last := latest[number]):
                entry.after = flatten_fields(
                    (last.after or {}) | flatten_fields(self._check("after", entry.after))
                )

    def find_example(self, seat: SeatState) -> Example | None:
        """What the seat's actions are like: by its own, or else by the match's, or else by the game's."""
        if seat.example and self.forms.is_common(seat.example.flat):
            return seat.example
        return self.forms.usual or self._pool.usual

    def _check(self, role: Role, record: Fields, legal: Collection[str] = ()) -> Fields:
        record, faults = self._checkers[role].check(record, legal)
        self.faults += faults
        # The checker must see what comes next, to tell a slip from a change for good.
        if faults and role == "obs":
            self.known_form.reset()
        for seat in self._seats if faults and role == "act" else ():
            seat.sound_forms.clear()
        return record

    def _note_example(
        self, seat: SeatState, row: JournalRow, sent: Fields, form: tuple[Any, ...] | None, weight: int
    ) -> None:
        if row.by is not None:
            if row.by.casefold() in ("human", "person", "player"):
                self.faults.append(f'an action with "by" is not learnt from, even if it is "{row.by}"')
            return
        self.forms.add(example := Example(row.act, sent), weight)
        if not self.forms.is_common(row.act):
            if seat.example:
                self.faults.append(f"an action has {listing(row.act)}, not {listing(seat.example.flat)}")
            return
        seat.example = example
        if not self.faults:
            seat.sound_forms.update([form] if form else ())
            if seat.kind != "bot":
                self._pool.add(example, seat.player_state.name)

    def _name_controls(self, seat: SeatState, legal: Any, sent: Fields | None) -> Fields:
        """`legal` may be nested as an action is, leave out what a name starts with, or be one list."""
        like = self.find_example(seat)
        controls = (sent and flatten_fields(sent)) or (
            like.flat if like else self._spec.names("act") if self._spec else ()
        )
        if isinstance(legal, list):
            if len(controls) != 1:
                raise InputError(
                    '"legal" must say which control it is for, as in {"move": ["left", "right"]}.'
                )
            legal = dict.fromkeys(controls, legal)
        named: Fields = {}
        for name, values in flatten(legal, lambda part: isinstance(part, list), DEEPEST).items():
            if not isinstance(values, list) or {dict, list} & {*map(type, values)}:
                raise InputError(f'"legal" needs a list of the values that "{name}" may take.')
            if not values:
                raise InputError(f'"legal" allows no value of "{name}". Send null for a seat with no choice.')
            meant = [] if name in controls else [each for each in controls if each.endswith(f".{name}")]
            named[meant[0] if len(meant) == 1 else name] = values
        return named

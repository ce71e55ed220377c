"""Agents made for one spec, seated in a game with another.

Fields are matched by name and choices by value, so a clone outlives an added observation or a
reordered list of values.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from playalike.core.agent import Agents, Chances, Policy, Seat
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.errors import InputError, listing
from playalike.core.plays import Plays
from playalike.core.spec import ROLES, Choice, Field, Number, Role, Spec
from playalike.sim.field_names import find_mask_fields, match_fields, rename_columns


class _Converter:
    """Arrays of one role from the source spec to the target's. What has no match becomes NaN."""

    def __init__(self, role: Role, source: Spec, target: Spec, names: dict[str, str]) -> None:
        """`names` are from the source's to the target's."""
        by_name = {names[name]: index for index, name in enumerate(source.names(role)) if name in names}
        self.width = len(target.fields(role))
        self.missing = [name for name in target.names(role) if name not in by_name]
        self.pairs = [
            (by_name[field.name], source.fields(role)[by_name[field.name]], index, field)
            for index, field in enumerate(target.fields(role))
            if field.name in by_name
        ]
        self._conversions = [(start, _conversion(old, new), end) for start, old, end, new in self.pairs]

    def __call__(self, codes: Floats) -> Floats:
        converted = np.full((*codes.shape[:-1], self.width), np.nan, np.float32)
        for source_index, convert, target_index in self._conversions:
            converted[..., target_index] = convert(codes[..., source_index])
        return converted


def _conversion(source: Field, target: Field) -> Callable[[Floats], Floats]:
    if source == target or (isinstance(source, Number) and isinstance(target, Number)):
        return lambda codes: codes
    if isinstance(source, Choice):
        table = np.array([*map(target.encode, source.values), np.nan], np.float32)
        return lambda codes: table[np.where(np.isnan(codes), -1, codes).astype(np.intp)]

    def by_value(codes: Floats) -> Floats:
        distinct, places = np.unique(codes, return_inverse=True)
        converted = np.array([target.encode(source.decode(code)) for code in distinct], np.float32)
        return converted[places].reshape(codes.shape)

    return by_value


class Translation:
    """Between a game's arrays and an agent's own. `who` names the player in errors."""

    def __init__(self, own: Spec, game: Spec, who: str) -> None:
        self._own, self._game, self._who = own, game, who
        outward = {role: match_fields(role, own, game) for role in ROLES}
        self._inward = {role: {new: old for old, new in names.items()} for role, names in outward.items()}
        self._mask_fields = find_mask_fields(own, game)
        flags = tuple(Choice(name, (0, 1)) for name in self._mask_fields)
        seen, names = replace(game, observations=game.observations + flags), {x.name: x.name for x in flags}
        self._observations = _Converter("obs", seen, own, self._inward["obs"] | names)
        self.afters = _Converter("after", game, own, self._inward["after"])
        self.actions_in = _Converter("act", game, own, self._inward["act"])
        self.actions_out = _Converter("act", own, game, outward["act"])
        if missing := self._observations.missing:
            raise InputError(
                f"{who} needs observations that this game does not give ({listing(missing)}). "
                "If it is of this game, clone the log with --game, so that it learns from the game's own."
            )
        if self.actions_in.missing or self.actions_out.missing:
            raise InputError(
                f"{who} has the controls {listing(own.names('act'))}, "
                f"but this game has {listing(game.names('act'))}."
            )

    def observations(self, codes: Floats, masks: Bools | None = None) -> Floats:
        """With the mask among them, for an agent that learnt from it as an observation."""
        if self._mask_fields:
            flags = np.ones((*codes.shape[:-1], len(self._mask_fields)), bool) if masks is None else masks
            codes = np.concatenate([codes[..., : len(self._game.observations)], flags], axis=-1)
        return self._observations(codes)

    def others(self, others: Floats) -> Floats:
        """[..., other seats, controls]"""
        shape = (*others.shape[:-2], self._own.other_seats, len(self._own.controls))
        own_others, shared = np.full(shape, np.nan, np.float32), min(shape[-2], self._game.other_seats)
        own_others[..., :shared, :] = self.actions_in(others[..., :shared, :])
        return own_others

    def plays(self, plays: Plays) -> Plays:
        """The game's plays with the agent's names and seats. A field that the game lacks is null."""
        table, own = plays.table, self._own
        for role, names in self._inward.items():
            table = table.rename(rename_columns(role, names), strict=False)
        if self._mask_fields and (masks := plays.masks()) is not None:
            flags = zip(self._mask_fields, masks.T.astype(np.int8), strict=True)
            table = table.with_columns(pl.Series(f"obs.{name}", column) for name, column in flags)
        lacking = [column for role in ROLES for column in own.columns(role) if column not in table]
        table = table.with_columns(pl.lit(None).alias(column) for column in lacking)
        if len(own.seats) != len(self._game.seats):
            return Plays(table, replace(own, seats=self._game.seats, most_seats=self._game.most_seats))
        return Plays(table.with_columns(pl.col("seat").replace_strict(self._game.seats, own.seats)), own)

    def masks(self, count: int, masks: Bools | None) -> Bools:
        """The game's masks in the agent's terms, ruling out values that the game does not have."""
        own_masks = np.ones((count, self._own.mask_width), bool)
        for _, theirs, _, ours in self.actions_in.pairs:
            if isinstance(theirs, Choice) and isinstance(ours, Choice):
                part = own_masks[:, self._own.mask_slices[ours.name]]
                start = self._game.mask_slices[theirs.name].start
                for place, index in enumerate(map(theirs.index, ours.values)):
                    part[:, place] = index is not None and (masks is None or masks[:, start + index])
                if not part.any(axis=1).all():
                    raise InputError(
                        f'{self._who} knows no value of "{theirs.name}" that the game allows here: '
                        f"it knows {listing(ours.values)}, and the game has {listing(theirs.values)}."
                    )
        return own_masks


class Translated(Agents):
    """Takes and gives arrays by the game's spec."""

    def __init__(self, agents: Agents, own: Spec, game: Spec, who: str) -> None:
        self._agents, self._own = agents, Translation(own, game, who)

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        own_masks = self._own.masks(len(which), masks)
        return self._own.actions_out(
            self._agents.act(which, self._own.observations(observations, masks), own_masks)
        )

    def watch(self, which: Ints, observations: Floats, actions: Floats) -> None:
        self._agents.watch(which, self._own.observations(observations), self._own.actions_in(actions))

    def outcome(self, which: Ints, afters: Floats, rewards: Floats, others: Floats) -> None:
        self._agents.outcome(which, self._own.afters(afters), rewards, self._own.others(others))

    def probabilities(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Chances:
        seen, own_masks = (
            self._own.observations(observations, masks),
            self._own.masks(len(which), masks),
        )
        stated, chances = self._agents.probabilities(which, seen, own_masks), []
        for own_place, _, _, control in self._own.actions_out.pairs:
            values, shares = stated[own_place]
            if isinstance(control, Choice):
                codes = np.array([control.encode(value) for value in values])
                values, shares = control.values, shares @ (codes[:, None] == np.arange(len(control.values)))
            chances.append((values, shares))
        return chances

    def likelihood(
        self, which: Ints, observations: Floats, actions: Floats, masks: Bools | None = None
    ) -> Floats:
        seen, done = self._own.observations(observations, masks), self._own.actions_in(actions)
        return self._agents.likelihood(which, seen, done, self._own.masks(len(which), masks))


def agents_for(policy: Policy, game: Spec, seats: Sequence[Seat], seed: int = 0) -> Agents:
    """A policy's agents for seats of a game, taking and giving arrays by the game's spec."""
    own = policy.spec
    # A log may number its seats from 1, and a game never does.
    if own.seats != game.seats and len(own.seats) == len(game.seats):
        seats = [replace(seat, number=own.seats[seat.number]) for seat in seats]
    agents = policy.agents(seats, seed)
    return agents if own == game else Translated(agents, own, game, f'"{seats[0].player}"')

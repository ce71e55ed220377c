"""What reaches the agent: it looks one way, attends to little, mishears, mixes things up and forgets.

These are one wrapper, since what is remembered depends on what was missed.
"""

from collections.abc import Mapping

import numpy as np

from playalike.bots.limits.body import Body
from playalike.core.agent import Agents
from playalike.core.arrays import Bools, Floats, Ints

VIEW, ATTENTION, CROWD, HEARING, MEMORY = SENSES = ("view", "attention", "crowd", "hearing", "memory")
GLANCE_SECONDS, GLIMPSE_SECONDS = 0.3, 2.0
"""How long attention rests on a thing, and how often one that is behind the player is glimpsed anyway."""
DRIFT = 0.1
"""The share of the map by which a recalled place has strayed by the time that it is forgotten."""
TOUCH = 3
"""Anything within this many body widths is noticed, whichever way the player faces."""


class LimitedPerception(Agents):
    """Shows a missed thing as it was last seen. `amounts` has a value per seat for some of `SENSES`."""

    def __init__(self, agents: Agents, body: Body, amounts: Mapping[str, Floats], seed: int) -> None:
        self._agents, self._body, self._amounts = agents, body, amounts
        self._random, self._things = np.random.default_rng(seed), body.senses.things
        seats, width = len(next(iter(amounts.values()))), len(body.spec.observations)
        self._owns = np.zeros((len(self._things), width), bool)
        for row, thing in zip(self._owns, self._things, strict=True):
            row[body.indices(body.matching(thing.observations))] = True
        self._placed = np.array([index for index, thing in enumerate(self._things) if thing.place], np.int64)
        names = [name for thing in self._things for name in thing.place or ()]
        self._axes, self._map = body.indices(names), body.bounds(names)
        self._hides = np.array([thing.hides for thing in self._things], bool)
        self._mortal = np.array(
            [index for index, thing in enumerate(self._things) if thing.remains], np.int64
        )
        self._remains = body.indices([thing.remains for thing in self._things if thing.remains])
        self._recalled = np.full((seats, width), np.nan, np.float32)
        self._unseen, self._lasts = np.zeros((2, seats, len(self._things)))
        self._attended = np.ones((seats, len(self._things)), bool)
        self._muddled = np.zeros((seats, len(self._placed)), bool)
        self._sounds, self._clock = body.indices(body.senses.sounds), np.zeros(seats, np.int64)
        self._last_sound, self._heard = np.full((2, seats, len(self._sounds)), np.nan, np.float32)

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        return self._agents.act(which, self._perceive(which, observations), masks)

    def watch(self, which: Ints, observations: Floats, actions: Floats) -> None:
        self._agents.watch(which, self._perceive(which, observations), actions)

    def outcome(self, which: Ints, afters: Floats, rewards: Floats, others: Floats) -> None:
        self._agents.outcome(which, afters, rewards, others)

    def _perceive(self, which: Ints, observations: Floats) -> Floats:
        seen, amounts = observations.copy(), self._amounts
        glances = self._clock[which] % max(round(GLANCE_SECONDS / self._body.step), 1) == 0
        self._clock[which] += 1
        if HEARING in amounts:
            seen[:, self._sounds] = self._mishear(which, observations[:, self._sounds])
        # A thing that is gone may keep a count or a flag, so where it has a place, that decides.
        there = ~np.isnan(observations) @ self._owns.T
        there[:, self._placed] = ~np.isnan(observations[:, self._axes[::2]])
        noticed = there.copy()
        if VIEW in amounts:
            noticed[:, self._placed] &= self._in_view(which, observations)
        if CROWD in amounts:
            seen[:, self._axes] = self._mix_up(which, observations, noticed[:, self._placed], glances)
        if ATTENTION in amounts:
            noticed &= self._attend(which, noticed, glances)
        lingers = np.tile(self._hides & (MEMORY in amounts), (len(which), 1))
        lingers[:, self._mortal] &= observations[:, self._remains] > 0
        return self._fill_from_memory(which, seen, noticed, ~noticed & (there | lingers))

    def _mishear(self, which: Ints, sounds: Floats) -> Floats:
        """A sound is heard wrongly once, and not anew at each step."""
        amounts, random = self._amounts[HEARING][which, None], self._random
        low, high, span = self._body.bounds(self._body.senses.sounds)
        heard = (sounds + amounts * span * random.normal(size=sounds.shape)).clip(low, high)
        heard = np.where(random.random(amounts.shape) < amounts, np.nan, heard)
        self._heard[which] = np.where(sounds == self._last_sound[which], self._heard[which], heard)
        self._last_sound[which] = sounds
        return self._heard[which]

    def _in_view(self, which: Ints, observations: Floats) -> Bools:
        body, places = self._body, self._complex(observations)
        own, facing = body.position(observations, body.senses.place), body.facing(observations)
        offsets = (places - own[:, None]) * facing[:, None].conj()
        is_behind = np.abs(np.angle(offsets, deg=True)) > self._amounts[VIEW][which, None] / 2
        glimpsed = self._random.random(offsets.shape) < body.step / GLIMPSE_SECONDS
        in_view: Bools = ~is_behind | glimpsed | (np.abs(offsets) < TOUCH * body.senses.girth)
        return in_view

    def _mix_up(self, which: Ints, observations: Floats, noticed: Bools, glances: Bools) -> Floats:
        """The more there are in sight, the more often one is taken to be where its nearest neighbour is."""
        chances = self._amounts[CROWD][which, None] * (noticed.sum(axis=1, keepdims=True) - 1)
        drawn = self._random.random(noticed.shape) < chances
        muddled = self._muddled[which] = np.where(glances[:, None], drawn, self._muddled[which])
        places = self._complex(observations)
        gaps = np.abs(places[:, :, None] - places[:, None, :])
        gaps = np.where(noticed[:, :, None] & noticed[:, None, :] & (gaps > 0), gaps, np.inf)
        nearest = np.take_along_axis(places, gaps.argmin(axis=2), axis=1)
        places = np.where(muddled & np.isfinite(gaps.min(axis=2)), nearest, places)
        return np.stack([places.real, places.imag], axis=2).reshape(len(which), -1)

    def _attend(self, which: Ints, noticed: Bools, glances: Bools) -> Bools:
        """What has been neglected longest is likeliest to be looked at next."""
        random = self._random
        urges = (self._unseen[which] + GLANCE_SECONDS) * random.random(noticed.shape) * noticed
        room = np.floor(self._amounts[ATTENTION][which] + random.random(len(which)))
        chosen = (-urges).argsort(axis=1).argsort(axis=1) < room[:, None]
        self._attended[which] = np.where(glances[:, None], chosen, self._attended[which])
        return self._attended[which]

    def _fill_from_memory(self, which: Ints, seen: Floats, noticed: Bools, missed: Bools) -> Floats:
        recalled, step = self._recalled[which], self._body.step
        unseen = self._unseen[which] = np.where(noticed, 0, self._unseen[which] + step)
        if MEMORY in self._amounts:
            seconds, (low, high, span) = self._amounts[MEMORY][which, None], self._map
            drawn = seconds * self._random.gamma(4, 1 / 4, noticed.shape)
            lasts = self._lasts[which] = np.where(noticed, drawn, self._lasts[which])
            strays = DRIFT * span * np.sqrt(step / np.maximum(seconds, step))
            drift = strays * self._random.normal(size=(len(which), len(self._axes)))
            recalled[:, self._axes] = (recalled[:, self._axes] + drift).clip(low, high)
            recalled[(unseen > lasts) @ self._owns] = np.nan
        else:
            # Only things that the game itself can hide may be NaN, since the agent may not expect others.
            recalled = np.where(np.isnan(recalled) & ~(self._hides @ self._owns), seen, recalled)
        perceived = self._recalled[which] = np.where(missed @ self._owns, recalled, seen)
        return perceived

    def _complex(self, observations: Floats) -> Floats:
        places: Floats = observations[:, self._axes[::2]] + 1j * observations[:, self._axes[1::2]]
        return places

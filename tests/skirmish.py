"""A match of tactics that a test can arrange."""

import numpy as np

from playalike.games.tactics import Tactics, rules
from playalike.games.tactics.arms import WEAPON_NAMES, WEAPONS

GAME = Tactics()
LANE = 7j
"""In the village, nothing stands on the line through here from one end to the other."""


class Skirmish:
    """The start of a seat's full turn. `u0` to `u3` place seat 0's units, and `u4` to `u7` seat 1's.

    In the village they are a trooper, a gunner, a marksman and a scout.
    """

    def __init__(self, area="village", seat=0, seed=0, **places):
        self.state, self.events = GAME.start([{"map": area}], np.array([seed])), []
        self.board = self.state[0]["board"]
        self.units, self.objects = self.board["units"], self.board["objects"]
        self.board["seat"], self.board["turns"], self.units["points"] = seat, 2, 0
        rules.begin_turn(self.board)
        for name, place in places.items():
            self.units["place"][int(name[1])] = place

    def do(self, order, at=0j, by=None):
        """`at` is as the seat to move sees it."""
        if by is not None:
            self.board["selected"][self.board["seat"]] = by
        action = GAME.spec.encode("act", {"order": order, "x": at.real, "y": at.imag})
        self.events += GAME.step(self.state, np.array([[action, action]])).events.tolist()
        return self

    def arm(self, weapon, unit=0):
        index = WEAPON_NAMES.index(weapon)
        self.units["weapon"][unit], self.units["ammo"][unit] = index, WEAPONS["magazine"][index]
        return self

    def seen(self, seat=0):
        return GAME.spec.decode("obs", GAME.observe(self.state)[0, seat])

    @property
    def legal(self):
        mask = GAME.legal(self.state)[0, self.board["seat"]]
        return {order for order, flag in zip(GAME.spec.controls[0].values, mask, strict=True) if flag}

    @property
    def health(self):
        return self.units["health"].tolist()

    @property
    def kinds(self):
        return [GAME.event_kinds[kind] for _, _, kind, _, _ in self.events]

    def story(self, kind):
        """The latest event of this kind, after all that led to it."""
        number, story = max(i for i, found in enumerate(self.kinds) if found == kind), []
        while number >= 0:
            story, number = [self.kinds[number], *story], self.events[number][4]
        return story

    @property
    def winner(self):
        """None while the match goes on, and -1 for a draw."""
        return None if GAME.to_move(self.state).any() else int(self.board["winner"])

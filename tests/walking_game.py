"""A game whose walking shows only in its maps, and whose shouting only in its numbers."""

import numpy as np
import polars as pl

from playalike import EVENT, NO_CAUSE, Choice, Game, Outcome, Plays, Spec
from playalike.shapes import Picture

SIDE = 4
MATCH = np.dtype([("place", "i4", 2), ("shouts", "i4", 2), ("floor", "i4")])
FLOORS = ("bare", "tiled")


class BareWalk(Game):
    """Two walkers go round a small board. It supplies neither layers nor totals."""

    name = "walk"
    version = 1
    length = 40
    spec = Spec(
        controls=(Choice("walk", (0, 1)), Choice("shout", (0, 1))),
        setups=(Choice("floor", FLOORS),),
        seats=(0, 1),
    )
    event_kinds = ("shout",)

    def start(self, setups, seeds):
        state = np.zeros(len(seeds), MATCH)
        state["floor"] = [FLOORS.index(setup["floor"]) for setup in setups]
        return state

    def to_move(self, state):
        return np.ones((len(state), 2), bool)

    def observe(self, state):
        return np.empty((len(state), 2, 0), np.float32)

    def step(self, state, actions):
        walks, shouts = np.moveaxis(np.nan_to_num(actions).astype(int), 2, 0)
        state["place"] = (state["place"] + walks) % SIDE**2
        state["shouts"] += shouts
        events = np.zeros(shouts.sum(), EVENT)
        (events["match"], events["seat"]), events["cause"] = np.nonzero(shouts), NO_CAUSE
        return Outcome(np.zeros((len(state), 2), np.float32), self.observe(state), events)

    def picture(self, match):
        return Picture(SIDE, SIDE, ())


class Walk(BareWalk):
    layer_names = ("floor", "walker")
    total_names = ("shouts",)

    def layers(self, state):
        walkers = state["place"][..., None] == np.arange(SIDE**2)
        floors = np.broadcast_to(state["floor"][:, None, None], walkers.shape)
        return np.stack([floors, walkers], axis=2, dtype=np.float32).reshape(len(state), 2, 2, SIDE, SIDE)

    def totals(self, state):
        return state["shouts"][..., None].astype(np.float32)


def log(lineups, *, walks=0.5, shouts=0.5, steps=40, floor="bare", name="m", people="human", seed=0):
    """A match for each lineup, such as "pb": a person against a bot. Nobody plays twice.

    People walk and shout half of the time, and bots as often as is given.
    """
    rng, seats = np.random.default_rng(seed), []
    for match, lineup in enumerate(lineups):
        for seat, who in enumerate(lineup):
            chances = (walks, shouts) if who == "b" else (0.5, 0.5)
            acts = (rng.random((2, steps)) < np.array(chances)[:, None]).astype(int)
            keys = {"episode": f"{name}{match:03}", "seat": seat, "player": f"{name}{match}{who}{seat}"}
            columns = {"step": range(steps), "act.walk": acts[0], "act.shout": acts[1], "setup.floor": floor}
            seats.append(pl.DataFrame({**keys, "kind": "bot" if who == "b" else people, **columns}))
    return Plays(pl.concat(seats), Walk.spec, game="walk")


def joined(*logs):
    return Plays(pl.concat(each.table for each in logs), Walk.spec, game="walk")


def mixed(repeats):
    """Lineups in which neither the seat nor the opponent says anything."""
    return ["pp", "pb", "bp", "bb"] * repeats

"""A whole game in one file: two players race along a pier for coins that fall from the sky.

playalike play examples/own_game.py --agent me --agent greedy -o me
python examples/own_game.py
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

import playalike
from playalike import Choice, Number
from playalike.controller import Binding, Controller
from playalike.shapes import Box, Disc, Group, Label, Name, Picture, Wash

WIDTH, DROP_STEPS, SPEED, REACH = 16, 30, 0.35, 0.9
COLOURS = ("#3b82f6", "#ef4444")
MATCH = np.dtype([("seed", "i8"), ("step", "i8"), ("places", "f8", 2), ("coins", "f4", 2)])


def coin_place(state: NDArray) -> NDArray:
    """Chance comes from the state alone, so that a copy of a match goes the same way."""
    return 1 + (state["seed"] % 997 + state["step"] // DROP_STEPS + 3) ** 2 * 0.618034 % 1 * (WIDTH - 2)


class Coins(playalike.Game):
    name, version = "coins", 1
    spec = playalike.Spec(
        controls=(Choice("move", ("left", "stay", "right")),),
        observations=(
            Number("coin_right", -WIDTH, WIDTH),
            Number("coin_height", 0, 1),
            Number("rival_right", -WIDTH, WIDTH),
        ),
        seats=(0, 1),
    )
    length, tick_seconds, score_name = 20 * DROP_STEPS, 0.05, "coins"
    idle = {"move": "stay"}  # noqa: RUF012
    controller = Controller(
        goal="Be nearest to each coin as it lands.",
        bindings=(
            Binding("Left", "move", "left", ("ArrowLeft",), "left", held=True),
            Binding("Right", "move", "right", ("ArrowRight",), "right", held=True),
        ),
    )

    def start(self, setups: Sequence[Mapping], seeds: NDArray) -> NDArray:
        state = np.zeros(len(seeds), MATCH)
        state["seed"], state["places"] = seeds, (4, WIDTH - 4)
        return state

    def to_move(self, state: NDArray) -> NDArray:
        return np.ones((len(state), 2), bool)

    def observe(self, state: NDArray) -> NDArray:
        places = state["places"]
        height = np.repeat(1 - state["step"][:, None] % DROP_STEPS / DROP_STEPS, 2, axis=1)
        seen = coin_place(state)[:, None] - places, height, places[:, ::-1] - places
        return np.stack(seen, axis=-1).astype(np.float32)

    def step(self, state: NDArray, actions: NDArray) -> playalike.Outcome:
        way = np.nan_to_num(actions[..., 0] - 1)  # NaN means that no input came
        state["places"] = (state["places"] + SPEED * way).clip(0.5, WIDTH - 0.5)
        gaps = np.abs(coin_place(state)[:, None] - state["places"])
        state["step"] += 1
        landed = state["step"][:, None] % DROP_STEPS == 0
        caught = (landed & (gaps < REACH) & (gaps <= gaps[:, ::-1])).astype(np.float32)
        state["coins"] += caught
        return playalike.Outcome(caught, np.empty((len(state), 2, 0), np.float32))

    def picture(self, match: np.void) -> Picture:
        drop, age = divmod(int(match["step"]), DROP_STEPS)
        parts = [Wash(0, 0, WIDTH, 9, "#1b2a55", "#e9967a"), Box(0, 8, WIDTH, 1, "#5b4030")]
        for seat, (x, colour) in enumerate(zip(match["places"], COLOURS, strict=True)):
            body = [Box(x - 0.4, 7, 0.8, 1, colour, 0.25), Disc(x, 6.6, 0.35, "#e8b48a")]
            parts.append(Group(f"player {seat}", [*body, Name(x, 8.5, seat, 0.35, "white")]))
            parts.append(Label(2 + 12 * seat, 1, f"{match['coins'][seat]:.0f}", 1, colour, "white"))
        parts.append(Group(f"coin {drop}", [Disc(coin_place(match), 6.6 * age / DROP_STEPS, 0.3, "gold")]))
        return Picture(WIDTH, 9, tuple(parts))

    def bots(self) -> Mapping[str, playalike.Player]:
        return {"greedy": playalike.Player("greedy", Greedy())}


class Greedy(playalike.Policy, playalike.Agents):
    """Runs at the coin. It has no memory, so it can be its own agents."""

    spec = Coins.spec

    def agents(self, seats: Sequence[playalike.Seat], seed: int = 0) -> playalike.Agents:
        return self

    def act(self, which: NDArray, observations: NDArray, masks: NDArray | None = None) -> NDArray:
        coin_right = observations[:, :1]
        return 1 + np.sign(coin_right) * (np.abs(coin_right) > 0.5)


if __name__ == "__main__":
    playalike.check_game(Coins())
    plays = playalike.play(Coins(), ["greedy", "greedy+reaction+slips"], episodes=20)
    for (player,), rows in plays.table.group_by("player", maintain_order=True):
        print(f"{player}: {rows['reward'].sum() / 20:.1f} coins a match")

"""What a game gives the search, and what it gets back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from playalike.bots.search.tree import NODE, OPTIONS, TREE, ListMoves, Play, Score, expand, grow
from playalike.core.arrays import Floats, Ints, Records
from playalike.core.jit.function import specialize
from playalike.sim.dice import DICE

NODES_AN_ITERATION = 12
"""Once they run out, the search goes on without growing."""
RAREST = 1e-3
"""As a share of the likeliest move's chance. No prior rules a move out."""
NO_WORLD = np.dtype([("unused", "u1")])


@dataclass(frozen=True, eq=False)
class Model:
    """Rules for searching. A `state` is a small record that moves change, and a `world` one that they do not.

    If any of the three functions is not compiled, the same search runs in the interpreter.
    """

    state: np.dtype[np.void]
    list_moves: ListMoves
    """(world, state, options): set `count`, which is 0 at the end, and that many `moves`, up to 512.

    Also set `side`, 0 or 1, if there are two; and `weights`, if the settings use them.
    """
    play: Play
    """(world, state, move, dice)"""
    score: Score
    """(world, state): for side 0, at the end or wherever a simulation is cut short.

    With two sides it goes from -1 to 1, which are a loss and a win. Alone, any scale will do.
    """
    world: np.dtype[np.void] = NO_WORLD
    is_alone: bool = False
    has_chance: bool = False

    @cached_property
    def loop(self) -> Callable[..., None]:
        """`grow`, with the three functions given."""
        import numba
        from numba import types

        search: Any = grow
        own: list[Any] = [getattr(f, "dispatcher", f) for f in (self.list_moves, self.play, self.score)]
        if not all(hasattr(function, "py_func") for function in own):
            return lambda *arguments: search.py_func(*arguments, *own)
        tree, node, options, dice, world, state = map(
            numba.from_dtype, (TREE, NODE, OPTIONS, DICE, self.world, self.state)
        )
        # Numba can cache the loop only if the functions are typed by signature.
        functions = (
            types.void(world, state, options),
            types.void(world, state, types.int64, dice),
            types.float64(world, state),
        )
        given = tree, node[::1], world, state[::1], types.uint8[:, ::1], types.int64
        entry = specialize(search, *given, *map(types.FunctionType, functions))
        return lambda *arguments: entry(*arguments, *own)


@dataclass(frozen=True)
class Settings:
    exploration: float = 0.7
    """As a share of the gap between the best and the worst score seen."""
    horizon: int = 500
    """The random moves after which a simulation is cut short."""
    uses_weights: bool = False
    """Whether the model's weights guide both the tree (PUCT) and the simulations."""
    solves: bool = True
    """Whether, with no chance, it proves what it can, and stops once the root is proved."""
    lean: float = 0.1
    """The score that it would give up for a first move that the prior finds e times as likely."""


@dataclass(frozen=True)
class SearchResult:
    line: list[int]
    """The best move. Alone and with no chance, the rest of the best simulation follows it."""
    value: float
    iterations: int
    """Fewer than were allowed, if the root was solved."""


def search(
    model: Model,
    state: Any,
    iterations: int,
    settings: Settings = Settings(),
    *,
    world: Any = None,
    prior: Callable[[Ints], Floats] | None = None,
    seed: int = 0,
) -> SearchResult:
    """`prior` gives the chances of the first moves, in any scale. A compiled search releases the GIL."""
    world = np.zeros(1, model.world)[0] if world is None else world
    states = np.zeros(2, model.state)
    states[:] = state
    tree = _make_tree(model, settings, seed)
    model.list_moves(world, states[0], tree["options"])
    if (count := int(tree["options"]["count"])) == 0:
        return SearchResult([], model.score(world, states[0]), 0)
    nodes = np.empty(1 + count + NODES_AN_ITERATION * iterations, NODE)
    nodes[0], first = 0, nodes[1 : 1 + count]
    expand(tree, nodes, nodes[0])
    if prior is not None:
        chances = prior(first["move"])
        chances = np.maximum(chances / max(chances.max(), 1e-30), RAREST)
        weights = first["prior"] * chances
        first["prior"], first["bonus"] = weights / weights.sum(), settings.lean * np.log(chances)
    memory = states.view(np.uint8).reshape(2, -1)
    # Record arrays let the interpreter read fields as compiled code does.
    model.loop(tree, nodes.view(np.recarray), world, states, memory, max(iterations, 1))
    root = nodes[0]
    if model.is_alone and not model.has_chance:
        line = tree["best_line"][: tree["best_length"]].tolist()
    else:
        line = [_best_move(root, first)]
    return SearchResult(line, float(root["value"]), int(root["visits"]))


def _make_tree(model: Model, settings: Settings, seed: int) -> Any:
    tree = np.zeros(1, TREE).view(np.recarray)[0]
    tree["dice"]["state"], tree["size"], tree["options"]["weights"] = seed, 1, 1
    tree["low"], tree["high"], tree["best"] = np.inf, -np.inf, -np.inf
    tree["is_alone"], tree["has_chance"] = model.is_alone, model.has_chance
    tree["exploration"], tree["horizon"] = settings.exploration, settings.horizon
    tree["uses_weights"], tree["solves"] = settings.uses_weights, settings.solves and not model.has_chance
    return tree


def _best_move(root: Any, children: Records) -> int:
    """The most visited that is not a sure loss, unless the best is known."""
    values, is_solved = root["sign"] * children["value"], children["is_solved"]
    if root["is_solved"]:
        merits = np.where(is_solved, values + children["bonus"], -np.inf)
    else:
        merits = np.where(is_solved & (values <= -1), -1, children["visits"])
    return int(children["move"][merits.argmax()])

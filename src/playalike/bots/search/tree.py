"""The tree and the loop that grows it. Nothing here allocates. Values are always side 0's."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from playalike.core.arrays import Ints, Records
from playalike.core.jit import compiled
from playalike.sim.dice import DICE, Dice, pick, roll

MOST_MOVES, LONGEST_LINE = 512, 512
WIN = 1.0
OPTIONS = np.dtype(
    [("count", "i8"), ("side", "i8"), ("moves", "i4", (MOST_MOVES,)), ("weights", "f4", (MOST_MOVES,))]
)
NODE = np.dtype(
    [
        *((name, "i4") for name in ("move", "visits", "first")),  # Its children lie together, from `first`.
        *((name, "f4") for name in ("value", "prior", "bonus")),
        ("count", "i2"),
        ("sign", "i1"),  # 1 where side 0 is to move, and -1 where side 1 is.
        ("is_solved", "?"),  # Its value is exact.
    ],
    align=True,
)
TREE = np.dtype(
    [
        ("dice", DICE),
        ("options", OPTIONS),
        *((name, "f8") for name in ("exploration", "low", "high", "best")),
        *((name, "i8") for name in ("horizon", "size", "best_length")),
        ("path", "i4", (LONGEST_LINE + 1,)),
        *((name, "i4", (LONGEST_LINE,)) for name in ("line", "best_line")),
        *((name, "?") for name in ("is_alone", "has_chance", "uses_weights", "solves")),
    ],
    align=True,
)
Tree: TypeAlias = Any
ListMoves: TypeAlias = Callable[[Any, Any, Any], None]
Play: TypeAlias = Callable[[Any, Any, int, Dice], None]
Score: TypeAlias = Callable[[Any, Any], float]


@compiled
def grow(
    tree: Tree,
    nodes: Records,
    world: Any,
    states: Records,
    memory: Ints,
    iterations: int,
    list_moves: ListMoves,
    play: Play,
    score: Score,
) -> None:
    """`states` are the root's and one to play on, and `memory` is their bytes. It also runs uncompiled."""
    state, options, dice, path, line = states[1], tree.options, tree.dice, tree.path, tree.line
    for _ in range(iterations):
        if nodes[0].is_solved:
            return
        rewind(memory)
        depth, node = 0, nodes[0]
        # A node gets children on its second visit, since most never have one.
        while depth == 0 or (node.visits > 0 and not node.is_solved and depth < LONGEST_LINE):
            if node.count == 0:
                list_moves(world, state, options)
                if not expand(tree, nodes, node):
                    break
            path[depth + 1] = select(tree, nodes, node)
            node = nodes[path[depth + 1]]
            line[depth] = node.move
            play(world, state, node.move, dice)
            depth += 1
        length, value = depth, float(node.value)
        if not node.is_solved:
            list_moves(world, state, options)
            node.is_solved = options.count == 0 and tree.solves
            while options.count > 0 and length < min(depth + tree.horizon, LONGEST_LINE):
                line[length] = draw(tree)
                play(world, state, line[length], dice)
                list_moves(world, state, options)
                length += 1
            value = score(world, state)
        back_up(tree, nodes, depth, value)
        if tree.is_alone:
            keep_if_best(tree, length, value + nodes[path[1]].bonus)


@compiled
def rewind(memory: Ints) -> None:
    for index in range(memory.shape[1]):
        memory[1, index] = memory[0, index]


@compiled
def expand(tree: Tree, nodes: Records, node: Any) -> bool:
    """Give it a child for each of the tree's options, if there are any and there is room."""
    options, total = tree.options, 1e-30
    if options.count == 0 or tree.size + options.count > len(nodes):
        return False
    node.first, node.count, node.sign = tree.size, options.count, 1 - 2 * options.side
    tree.size += options.count
    for index in range(options.count):
        total += options.weights[index]
    for index in range(options.count):
        child = nodes[node.first + index]
        child.move, child.prior = options.moves[index], options.weights[index] / total
        child.visits, child.count, child.value, child.bonus, child.is_solved = 0, 0, 0.0, 0.0, False
    return True


@compiled
def select(tree: Tree, nodes: Records, node: Any) -> int:
    """By PUCT where moves have weights, and otherwise by UCT. Exploration scales with the values seen."""
    reach = tree.exploration * max(tree.high - tree.low, 1e-6)
    reach *= math.sqrt(node.visits + 1 if tree.uses_weights else math.log(node.visits + 1))
    chosen, most = node.first, -np.inf
    for index in range(node.first, node.first + node.count):
        child = nodes[index]
        urge = node.sign * (child.value if child.visits > 0 else node.value) + child.bonus
        if child.is_solved:
            # With one side, a solved node needs no more visits. With two, it must count in the mean.
            urge = -np.inf if tree.is_alone else urge
        elif tree.uses_weights:
            urge += reach * child.prior / (child.visits + 1)
        elif child.visits > 0:
            urge += reach / math.sqrt(child.visits)
        else:
            urge = 1e9 * (1 + roll(tree.dice))
        if urge > most:
            chosen, most = index, urge
    return int(chosen)


@compiled
def draw(tree: Tree) -> int:
    options = tree.options
    if tree.uses_weights:
        return int(options.moves[pick(tree.dice, options.weights[: options.count])])
    return int(options.moves[int(roll(tree.dice) * options.count)])


@compiled
def back_up(tree: Tree, nodes: Records, depth: int, value: float) -> None:
    """With no rival and no chance, a node is worth the best found below it. Otherwise, the mean."""
    tree.low, tree.high = min(tree.low, value), max(tree.high, value)
    keeps_best, is_solving = tree.is_alone and not tree.has_chance, nodes[tree.path[depth]].is_solved
    for step in range(depth, -1, -1):
        node = nodes[tree.path[step]]
        node.visits += 1
        if keeps_best and node.visits > 1:
            node.value = max(node.value, value)
        else:
            node.value += (value - node.value) / node.visits
        if is_solving and step < depth:
            is_solving = solve(tree, nodes, node)


@compiled
def solve(tree: Tree, nodes: Records, node: Any) -> bool:
    """A node's value is exact once all its children's are, or once one of them is a sure win."""
    best, is_open = -np.inf, False
    for index in range(node.first, node.first + node.count):
        if nodes[index].is_solved:
            best = max(best, node.sign * nodes[index].value)
        else:
            is_open = True
    if not is_open or (best >= WIN and not tree.is_alone):
        node.value, node.is_solved = node.sign * best, True
    return bool(node.is_solved)


@compiled
def keep_if_best(tree: Tree, length: int, value: float) -> None:
    if value > tree.best:
        tree.best, tree.best_length = value, length
        for step in range(length):
            tree.best_line[step] = tree.line[step]

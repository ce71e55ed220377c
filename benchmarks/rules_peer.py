"""Run by rules.py in the `overcooked` package's own environment. Prints the seconds taken and the soups."""

import json
import sys
import time

from overcooked.mdp.overcooked_mdp import OvercookedGridworld

MOVES = {
    "up": (0, -1),
    "down": (0, 1),
    "left": (-1, 0),
    "right": (1, 0),
    "stay": (0, 0),
    "interact": "interact",
}
POINTS_A_SOUP = 20

asked = json.load(sys.stdin)
orders = [{"ingredients": ["onion"] * 3}]
rules = OvercookedGridworld.from_grid(
    asked["grid"],
    params_to_overwrite={"layout_name": "given", "old_dynamics": True, "start_all_orders": orders},
)
matches = [[(MOVES[first], MOVES[second]) for first, second in match] for match in asked["matches"]]
points, start = 0, time.perf_counter()
for match in matches:
    state = rules.get_standard_start_state()
    for moves in match:
        state, news = rules.get_state_transition(state, moves)
        points += sum(news["sparse_reward_by_agent"])
print(json.dumps([time.perf_counter() - start, int(points) // POINTS_A_SOUP]))

"""A made-up arena whose log has lists of things, as a game would write it."""

import random


def arena_rows(episodes=4, steps=60, seed=0, targets=True):
    """Foes come and go. The player aims at the weakest, if it has little health left."""
    dice = random.Random(seed)
    for episode in range(episodes):
        foes, next_id = [], 100 * episode + 1
        for step in range(steps):
            foes = [foe | {"hp": foe["hp"] - 1} for foe in foes if foe["hp"] > 1]
            if dice.random() < 0.3:
                place = [round(dice.uniform(-9, 9), 1) for _ in range(2)]
                foes.append({"id": next_id, "type": dice.choice(["bat", "imp"]), "at": place, "hp": 12})
                next_id += dice.randint(1, 3)
            dice.shuffle(foes)
            weakest = min(foes, key=lambda foe: foe["hp"], default={"hp": 99})
            is_aiming = weakest["hp"] < 8
            state = {"pos": {"x": round(dice.uniform(-9, 9), 1), "y": 0.5}, "foes": list(foes)}
            if dice.random() < 0.5:
                state["held"] = {"name": dice.choice(["axe", "bow"])}
            keys = ["fire"] * is_aiming + ["left"] * (dice.random() < 0.3)
            action = {"turn": dice.choice(["none", "around"]), "keys": keys}
            if targets:
                action["aim"] = weakest["id"] if is_aiming else None
            keys = {"episode": f"m{episode}", "step": step, "player": f"p{episode % 2}"}
            yield keys | {"state": state, "input": action}


ARENA = {"action": "input", "observe": "state"}

"""The stock opponent: one book of fuzzy rules, read more or less quickly and surely."""

from playalike.bots.fuzzy import FuzzyBot, FuzzyRule, Term, one_of
from playalike.core.agent import Player
from playalike.core.spec import Choice, Spec, Values
from playalike.games.fighter.moves import ACTIONS
from playalike.games.fighter.rules import STANCES

_NUMPAD = {
    str(1 + column + 3 * row): {"horizontal": horizontal, "vertical": vertical}
    for row, vertical in enumerate(("down", "none", "up"))
    for column, horizontal in enumerate(("back", "none", "forward"))
}


def _keys(directions: str, button: str = "none") -> list[Values]:
    """Directions are written as on a number pad: 2 is down, 6 forward. The button comes with the last."""
    actions: list[Values] = [{**_NUMPAD[digit], "button": "none"} for digit in directions]
    return actions if button == "none" else [*actions[:-1], {**actions[-1], "button": button}, *_keys("5")]


PLANS = {
    "wait": _keys("5"),
    "advance": _keys("66"),
    "retreat": _keys("4"),
    "guard low": _keys("1"),
    "jump in": _keys("95"),
    "jab": _keys("5", "light_punch"),
    "punch": _keys("5", "heavy_punch"),
    "kick": _keys("5", "medium_kick"),
    "axe kick": _keys("5", "heavy_kick"),
    "low kick": _keys("2", "medium_kick"),
    "sweep": _keys("2", "heavy_kick"),
    "fireball": _keys("236", "heavy_punch"),
    "slow fireball": _keys("236", "light_punch"),
    "uppercut": _keys("623", "heavy_punch"),
    "spin kick": _keys("214", "heavy_kick"),
}

_OWN, _STANCE = Choice("own_stance", STANCES), Choice("other_stance", STANCES)
_ACTION = Choice("other_action", ACTIONS)
FREE, GROUNDED = one_of(_OWN, "free"), Term("own_height", falling=(0, 0.01))
READY = (FREE, GROUNDED, Term("fighting", (0, 1)), one_of(_STANCE, "free", "stunned"))
TOUCHING, CLOSE = Term("distance", falling=(0.85, 1.05)), Term("distance", falling=(1.15, 1.4))
MIDDLING, FAR = Term("distance", (1.3, 1.7), (2.4, 2.9)), Term("distance", (2.0, 3.0))
WITHIN_REACH, OUT_OF_REACH = Term("distance", falling=(1.8, 2.2)), Term("distance", (0.9, 1.5))
ATTACKED = one_of(_STANCE, "starting", "striking")
OPEN, WIDE_OPEN = one_of(_STANCE, "recovering"), Term("other_busy_for", (5, 9))
IN_THE_AIR, ON_THE_GROUND = Term("other_height", (0.1, 0.6)), Term("other_height", falling=(0.1, 0.5))
CLEAR, BALL_NEAR = Term("own_fireball", falling=(0, 1)), Term("fireball_distance", falling=(1.2, 1.6))
BEHIND = Term("own_health", falling=(25, 60))

RULES = (
    FuzzyRule("wait", 0.12, [FREE]),
    FuzzyRule("advance", 0.36, [*READY, OUT_OF_REACH]),
    FuzzyRule("retreat", 0.3, [FREE, BEHIND, WITHIN_REACH, Term("own_room", (0.5, 1.5))]),
    FuzzyRule("retreat", 1.0, [ATTACKED, WITHIN_REACH, one_of(_ACTION, "heavy_kick")]),
    FuzzyRule("retreat", 1.0, [ATTACKED, WITHIN_REACH, IN_THE_AIR]),
    FuzzyRule("retreat", 0.8, [BALL_NEAR]),
    FuzzyRule("guard low", 0.8, [ATTACKED, WITHIN_REACH, ON_THE_GROUND]),
    FuzzyRule("guard low", 0.3, [one_of(_OWN, "guarding", "floored")]),
    FuzzyRule("jump in", 0.24, [*READY, MIDDLING]),
    FuzzyRule("jump in", 0.7, [*READY, Term("fireball_distance", (1.3, 1.5), (2.0, 2.4))]),
    FuzzyRule(
        "axe kick", 0.9, [FREE, Term("own_height", (0.4, 0.8)), Term("own_rising", falling=(-1, 0)), CLOSE]
    ),
    FuzzyRule("axe kick", 0.42, [*READY, CLOSE, one_of(_ACTION, "crouch")]),
    FuzzyRule("jab", 0.42, [*READY, TOUCHING]),
    FuzzyRule("kick", 0.36, [*READY, CLOSE, ON_THE_GROUND]),
    FuzzyRule("low kick", 0.38, [*READY, CLOSE, ON_THE_GROUND]),
    FuzzyRule("punch", 0.85, [*READY, CLOSE, OPEN, WIDE_OPEN]),
    FuzzyRule("sweep", 0.75, [*READY, Term("distance", falling=(1.4, 1.6)), OPEN, WIDE_OPEN, ON_THE_GROUND]),
    FuzzyRule("fireball", 0.36, [*READY, FAR, CLEAR, ON_THE_GROUND]),
    FuzzyRule("slow fireball", 0.5, [FREE, GROUNDED, CLEAR, OUT_OF_REACH, one_of(_STANCE, "floored")]),
    FuzzyRule("uppercut", 1.1, [*READY, CLOSE, IN_THE_AIR]),
    FuzzyRule("spin kick", 0.22, [*READY, MIDDLING, one_of(_ACTION, "stand", "walk_back")]),
)
SETTINGS = {"very-easy": (45, 1.2), "normal": (16, 0.7), "impossible": (0, 0.15)}
"""The pause and the doubt."""


def stock(spec: Spec) -> dict[str, Player]:
    bots = {f"fuzzy:{name}": FuzzyBot(spec, PLANS, RULES, *setting) for name, setting in SETTINGS.items()}
    return {name: Player(name, bot) for name, bot in bots.items()}

"""The weapons, and the kits in which units carry them. Lengths are in metres, and costs in action points."""

from typing import NamedTuple

import numpy as np

from playalike.core.jit import constants

WEAPON = np.dtype(
    [
        ("damage", "i8"),
        ("range", "f8"),
        ("spread", "f8"),  # A round strays by up to this many degrees, either way.
        ("cost", "i8"),
        ("magazine", "i8"),
        ("burst", "i8"),  # The rounds in a burst, or 0 if it fires only singly.
        ("blast", "f8"),  # The radius in which a round explodes, if it does.
    ]
)
_WEAPONS = {
    "pistol": (11, 8, 5, 3, 6, 0, 0),
    "revolver": (18, 8, 5, 4, 3, 0, 0),
    "machine pistol": (7, 6, 8, 2, 9, 3, 0),
    "submachine gun": (10, 7, 6, 3, 12, 4, 0),
    "carbine": (12, 10, 4, 3, 9, 3, 0),
    "rifle": (16, 12, 3.5, 4, 6, 3, 0),
    "machine gun": (13, 11, 5, 4, 15, 5, 0),
    "shotgun": (32, 4.5, 9, 5, 2, 0, 0),
    "crossbow": (28, 10, 2, 6, 1, 0, 0),
    "sniper rifle": (38, 16, 1.8, 8, 2, 0, 0),
    "grenade launcher": (24, 8, 6, 6, 2, 0, 1.8),
    "rocket launcher": (38, 11, 4, 8, 1, 0, 2.2),
}
WEAPON_NAMES = tuple(_WEAPONS)
WEAPONS = np.array(list(_WEAPONS.values()), WEAPON)
BURST_COST, BURST_SPREAD = 2, 1.6
"""As multiples of a single shot's."""

GADGET_NAMES = ("grenade", "mine", "cloak", "shield", "armour")
GADGETS = len(GADGET_NAMES)
GRENADE, MINE, CLOAK, SHIELD, ARMOUR = constants(GADGETS)
GADGET_COSTS = np.array([5, 3, 2, 2, 3])
GRENADE_THROW, MINE_THROW = 7.0, 4.0
SCATTER = 0.12
"""What is thrown lands up to this share of its flight from where it was meant to."""
GRENADE_DAMAGE, GRENADE_BLAST = 42, 2.5
CLOAK_TURNS, SHIELD_STRENGTH, ARMOURED_SHARE = 2, 35, 0.75


class Kit(NamedTuple):
    weapons: tuple[str, str]
    gadgets: tuple[str, ...]
    """Up to three. Each can be used once."""


KITS = {
    "trooper": Kit(("rifle", "pistol"), ("grenade", "grenade", "shield")),
    "scout": Kit(("submachine gun", "crossbow"), ("cloak", "mine", "grenade")),
    "marksman": Kit(("sniper rifle", "machine pistol"), ("cloak", "shield")),
    "gunner": Kit(("machine gun", "revolver"), ("armour", "grenade", "shield")),
    "sapper": Kit(("carbine", "rocket launcher"), ("mine", "armour", "grenade")),
    "breacher": Kit(("grenade launcher", "shotgun"), ("armour", "shield", "cloak")),
}

"""The seven elements, and what each does to the others."""

import numpy as np

from playalike.core.jit import constants

ELEMENTS = ("fire", "water", "lightning", "restoration", "steel", "death", "pain")
FIRE, WATER, LIGHTNING, RESTORATION, STEEL, DEATH, PAIN = constants(7)

CRITICAL = np.zeros((len(ELEMENTS), len(ELEMENTS)), bool)
"""[projectile, stance]"""
CRITICAL[FIRE, [RESTORATION, STEEL]] = True
CRITICAL[WATER, [FIRE, STEEL]] = True
CRITICAL[LIGHTNING, [WATER, DEATH]] = True
CRITICAL[STEEL, [LIGHTNING, PAIN]] = True
CRITICAL[DEATH, [RESTORATION, PAIN]] = True
CRITICAL[PAIN, [FIRE, LIGHTNING]] = True

PASSES, DESTROYS, ABSORBS, REFLECTS = constants(4)
MEETING = np.full(CRITICAL.shape, PASSES)
"""What one projectile does to another."""
MEETING[FIRE, STEEL] = MEETING[WATER, FIRE] = MEETING[LIGHTNING, WATER] = DESTROYS
MEETING[RESTORATION, WATER] = ABSORBS
MEETING[STEEL, [LIGHTNING, PAIN]] = REFLECTS

COOLDOWN = np.array([16, 12, 13, 26, 12, 16, 15])
"""In steps. An element that does more than hit fires less often."""
SPEED = np.array([0.55, 0.55, 0.7, 0.45, 0.55, 0.5, 0.55])
"""In metres a step."""

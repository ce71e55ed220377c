"""Evidence of where the player faces: the way it moves, and where things lie when it aims."""

import math
from dataclasses import dataclass

import numpy as np

from playalike.clones.geometry import names
from playalike.clones.geometry.tracks import FEWEST_STEPS, MOST_ITEMS, Tracks, known, mean, wrap
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.schema.geometry import Geometry

BINS = 72
AIM_BINS = 3
"""The width of the cone in which a thing counts as aimed at."""
MOST_BUTTONS = 8
QUARTER = math.pi / 2
USUAL_ZEROS = {1: {0: 0.3, 1: 0.2, 3: 0.2}, -1: {1: 0.3, 0: 0.2, 3: 0.2}}
"""For each sign, how common each zero is, in quarter turns: mathematics, compasses and engines."""


@dataclass(frozen=True)
class Bearing:
    """A direction, from the heading, in which things gather."""

    strength: float = 0.0
    """How much more often than by chance something lies there."""
    direction: float = 0.0
    on_a_button: bool = False


class Scene:
    """The player's movement and the things round it, in the ground plane as complex numbers."""

    def __init__(self, tracks: Tracks, geometry: Geometry) -> None:
        self.tracks = tracks
        self.movement = np.zeros(len(tracks), complex)
        if geometry.position:
            self.movement = tracks.movement(geometry.position)
        elif geometry.velocity:
            self.movement = tracks.place(geometry.velocity)
        self._push = self.movement - np.roll(self.movement, 1)

        rows: list[Ints] = [np.zeros(0, np.int64)]
        places: list[Floats] = [np.zeros((0, 3))]
        for columns in geometry.others:
            rows.append(np.arange(len(tracks)))
            places.append(_pad(tracks.stack(columns)))
        for name, fields in geometry.listed.items():
            things = tracks.lists[name]
            if {*fields} <= {*things.fields}:
                rows.append(things.rows)
                places.append(_pad(np.stack([things.fields[field] for field in fields], axis=1)))
        all_rows, offsets = np.concatenate(rows), np.concatenate(places)
        if geometry.position:
            offsets -= _pad(tracks.stack(geometry.position))[all_rows]
        flat = offsets[:, 0] + 1j * offsets[:, 1]
        seen = np.flatnonzero(np.abs(flat) > 0)
        seen = seen[:: len(seen) // MOST_ITEMS + 1]
        self.rows, self.bearings = all_rows[seen], np.angle(flat[seen])
        self.elevations = np.arctan2(offsets[seen, 2], np.abs(flat[seen]))

    def measure_movement(self, heading: Floats) -> tuple[float, float]:
        """How well the controls explain the steps, and the acceleration, as seen from this heading."""
        turned = np.exp(-1j * heading)
        return self.tracks.explained(self.movement * turned), self.tracks.explained(self._push * turned)

    def measure_aim(self, heading: Floats) -> Bearing:
        """The sharpest gathering of things: at any time, while not turning, or while a button is held."""
        relative = self.bearings - heading[self.rows]
        seen = np.isfinite(relative)
        relative, rows = relative[seen], self.rows[seen]
        if not len(rows):
            return Bearing()
        bins = (relative / math.tau * BINS % BINS).astype(int) % BINS
        turning = np.abs(wrap(self.tracks.difference(heading), math.tau))
        is_steady = turning <= np.quantile(np.nan_to_num(turning, nan=math.pi), 0.3)
        has_things = np.bincount(rows, minlength=len(heading)) > 0
        moments: list[tuple[Bools, bool]] = [(has_things, False), (is_steady & has_things, False)]
        buttons = (held for name, held in self.tracks.held.items() if not names.says(name, _MOVES))
        moments += [(held & has_things, True) for held in list(buttons)[:MOST_BUTTONS]]
        best = Bearing()
        for moment, on_a_button in moments:
            if (count := int(moment.sum())) < FEWEST_STEPS:
                continue
            chosen = moment[rows]
            counts = np.bincount(bins[chosen], minlength=BINS)
            cones = sum(np.roll(counts, shift) for shift in range(-(AIM_BINS // 2), AIM_BINS // 2 + 1))
            # Few moments gather somewhere by chance.
            strength = min(float(np.max(cones) - np.mean(cones)) / count, 1.0) - 1 / math.sqrt(count)
            if strength > best.strength:
                middle = (float(np.argmax(cones)) + 0.5) * math.tau / BINS
                near = wrap(relative[chosen] - middle, math.tau)
                direction = middle + mean(near[np.abs(near) < AIM_BINS * math.tau / BINS])
                best = Bearing(strength, direction, on_a_button)
        return best

    def find_zero(self, heading: Floats, sign: int, *, moves_by_it: bool, aim: Bearing) -> float:
        """What to add to the heading for it to point straight ahead."""
        way = self.movement / np.abs(self.movement) * np.exp(-1j * heading)
        way = way if moves_by_it else np.full(len(way), np.nan)
        usual = _average(way)
        forward, sideways = 0j, 0j
        for name, held in self.tracks.held.items():
            effect = _average(way[held]) - _average(way[~held]) if len(known(way[held])) else 0j
            last = names.split_words(name)[-1:]
            forward += effect * (names.FORWARD.issuperset(last) - names.BACK.issuperset(last))
            if names.SIDEWAYS.issuperset(last) and abs(effect) > abs(sideways):
                sideways = effect

        def score(zero: float) -> float:
            ahead = complex(np.exp(-1j * zero))
            is_aimed = abs(math.remainder(zero - aim.direction, math.tau)) < 0.3
            aiming = min(3 * aim.strength, 1) * (1.5 if aim.on_a_button else 1.0) * is_aimed
            keys = 2 * (forward * ahead).real - abs((sideways * ahead).real)
            common = (
                USUAL_ZEROS[sign].get(round(zero / QUARTER) % 4, 0.0) if _snap(zero) % QUARTER == 0 else 0
            )
            return keys + aiming + 0.5 * (usual * ahead).real + common

        zeros = [0.0, QUARTER, math.pi, -QUARTER]
        zeros += [_snap(aim.direction)] * (aim.strength > 0.2) + [_snap(float(np.angle(usual)))] * (
            abs(usual) > 0.9
        )
        return max(zeros, key=score)


_MOVES = names.FORWARD | names.BACK | names.SIDEWAYS


def _snap(zero: float) -> float:
    """To the nearest quarter turn, where that is close."""
    quarters = round(zero / QUARTER)
    if abs(zero - quarters * QUARTER) < 0.26:
        return ((quarters + 1) % 4 - 1) * QUARTER
    return round(math.remainder(zero, math.tau), 2)


def _average(values: Floats) -> complex:
    values = known(values)
    return complex(values.mean()) if len(values) else 0j


def _pad(places: Floats) -> Floats:
    """With an unknown height, where there is none."""
    return np.pad(places, ((0, 0), (0, 3 - places.shape[1])), constant_values=np.nan)

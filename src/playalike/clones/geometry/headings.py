"""Which columns are the player's heading and pitch, in which units, which way round and from where."""

import math
from dataclasses import dataclass, replace

import numpy as np

from playalike.clones.geometry import names
from playalike.clones.geometry.periods import PLAIN_TURNS, ROUNDING, TURNS
from playalike.clones.geometry.scene import QUARTER, Bearing, Scene
from playalike.clones.geometry.tracks import Tracks, correlate, known, mean, wrap
from playalike.core.arrays import Floats, Ints
from playalike.core.schema.geometry import Angle, Geometry

MOST_CANDIDATES, MOST_SCREENED = 4, 48
LEAST_SUPPORT, LEAST_SUPPORT_UNNAMED = 0.1, 0.25
LEAST_RESPONSE = 0.2


@dataclass(frozen=True)
class _Fit:
    """How much better one sign suits the evidence than the other."""

    sign: int
    by_movement: float
    by_aim: float
    quality: float
    """How well that sign suits it, by which units are compared."""
    aim: Bearing

    @property
    def support(self) -> float:
        return max(self.by_movement, self.by_aim)


def find_heading(scene: Scene, found: Geometry) -> tuple[Geometry, float]:
    """The geometry with its heading, and how strongly the data confirms that."""
    tracks, stated = scene.tracks, found.heading
    if stated is not None:
        fitted, support = _fit_column(scene, stated)
        return replace(found, heading=stated if stated.sign else fitted), support
    if "heading" in found.absent:
        return found, 0.0
    best: tuple[float, float, Angle | None] = (0.0, 0.0, None)
    for prior, name in _rank_candidates(tracks, found):
        angle, support = _fit_column(scene, Angle(name, tracks.periods.get(name, 0.0), sign=0))
        is_named = _is_named_heading(tracks, name)
        is_confirmed = support >= (
            LEAST_SUPPORT if is_named or name in tracks.periods else LEAST_SUPPORT_UNNAMED
        )
        if (is_confirmed or _is_likely_heading(tracks, name, is_named)) and prior + support > best[0]:
            best = prior + support, support, angle
    return replace(found, heading=best[2]), best[1]


def orient_facing(scene: Scene, facing: tuple[str, ...]) -> tuple[str, ...]:
    """A sine and a cosine, or columns with no names for their axes, may come in either order."""
    first, second, *up = facing
    fit = _fit(scene, np.arctan2(scene.tracks.columns[second], scene.tracks.columns[first]))
    return (second, first, *up) if fit.sign < 0 and fit.support >= LEAST_SUPPORT_UNNAMED else facing


def _rank_candidates(tracks: Tracks, found: Geometry) -> list[tuple[float, str]]:
    """A heading turns with the controls. Another's heading, or the bearing of a thing, does so less."""
    taken = found.columns
    otherwise = names.OTHER | names.PITCH | names.ROLL | names.AMOUNT | names.INPUT | names.PLACE
    otherwise |= (names.VELOCITY | names.RELATIVE) - {"d", "v"}
    hinted = [
        (0.4 * _is_named_heading(tracks, name) + 0.2 * (name in tracks.periods), name)
        for name in tracks.columns
        if name not in taken and not names.says(name, otherwise) and tracks.span(name)
    ]
    ranked = []
    for hint, name in sorted(hinted, key=lambda pair: -pair[0])[:MOST_SCREENED]:
        is_control = name.startswith("act.")
        if is_control and not is_absolute(tracks, name):
            continue
        if len(np.unique(known(tracks.columns[name]))) < 4 or (not hint and tracks.roughness(name) > 0.5):
            continue
        # An observation that repeats a control comes before it.
        response = 0.5 if is_control else _respond(tracks, name)
        if hint >= 0.4 or response >= LEAST_RESPONSE:
            ranked.append((hint + response + 0.1 * names.says(name, names.OWN), name))
    return sorted(ranked, key=lambda pair: -pair[0])[:MOST_CANDIDATES]


def _respond(tracks: Tracks, name: str) -> float:
    """To controls that turn it or, if it wraps, to controls that point it."""
    change = tracks.change(name)
    turning = max(tracks.response(change), tracks.response(change - np.roll(change, 1)))
    if name not in tracks.periods:
        return turning
    pointing = np.exp(1j * math.tau * np.roll(tracks.columns[name], -1) / tracks.periods[name])
    return max(turning, tracks.explained(pointing - mean(pointing.real) - 1j * mean(pointing.imag)))


def _is_named_heading(tracks: Tracks, name: str) -> bool:
    """Of Euler angles, only that about the up axis is."""
    for vector in tracks.vectors:
        if name in vector.columns:
            return vector.says(names.ANGLE | names.DIRECTION) and name == max(vector.columns, key=tracks.span)
    return names.says(name, names.HEADING)


def is_absolute(tracks: Tracks, name: str) -> bool:
    """Whether a control is an angle, and not how far to turn, which keeps coming back to 0."""
    if name in tracks.periods:
        return True
    values = known(tracks.columns[name])
    is_centred = abs(mean(values)) < 0.3 * math.sqrt(mean(np.square(values)))
    return mean(values == 0) < 0.1 and tracks.roughness(name) < (0.05 if is_centred else 0.2)


def _is_likely_heading(tracks: Tracks, name: str, is_named: bool) -> bool:
    """With nothing to confirm it, a heading must wrap or be well named, and turn with the controls."""
    if name in tracks.periods:
        return is_named or (
            name.startswith("obs.") and _respond(tracks, name) > 0.5 and not names.says(name, names.ANGLE)
        )
    return names.says(name, frozenset({"yaw", "heading", "azimuth"})) and tracks.roughness(name) < 0.5


def _fit_column(scene: Scene, angle: Angle) -> tuple[Angle, float]:
    tracks, name = scene.tracks, angle.column
    periods = [angle.period] if angle.period else _guess_periods(tracks, name)
    values = tracks.columns[name]
    fits = {period: _fit(scene, math.tau * values / period) for period in periods}
    period = max(fits, key=lambda period: fits[period].quality * (fits[period].support >= LEAST_SUPPORT))
    fit = fits[period]
    if fit.support < LEAST_SUPPORT:
        sign = -1 if names.says(name, frozenset({"compass", "azimuth", "course"})) else 1
        fit = _Fit(sign, 0.0, 0.0, 0.0, Bearing())
    heading = fit.sign * math.tau * values / period
    aim = fit.aim if fit.by_aim >= LEAST_SUPPORT else Bearing()
    zero = scene.find_zero(heading, fit.sign, moves_by_it=fit.by_movement >= LEAST_SUPPORT, aim=aim)
    return Angle(name, period, zero, fit.sign), fit.support


def _guess_periods(tracks: Tracks, name: str) -> list[float]:
    """The units in which the column turns at a believable rate, the likeliest first."""
    sizes, span = known(np.abs(tracks.change(name))), tracks.span(name)
    step = float(np.median(sizes[sizes > 0])) if sizes.any() else 0.0
    periods = [period for period in TURNS[:6] if step < period / 8 and span > period / 30]
    if names.says(name, frozenset({"deg", "degrees"})):
        return [360.0]
    if names.says(name, frozenset({"rad", "radians"})):
        return [math.tau]
    # People turn by about a degree or two a step.
    periods.sort(
        key=lambda period: abs(math.log((step or span) * 200 / period)) + 2 * (period not in PLAIN_TURNS)
    )
    return periods or [360.0 if span > ROUNDING * math.tau else math.tau]


def _fit(scene: Scene, radians: Floats) -> _Fit:
    """Both signs explain a heading that hardly turns, or a column that is none, equally well."""
    moving = {sign: scene.measure_movement(sign * radians) for sign in (1, -1)}
    aims = {sign: scene.measure_aim(sign * radians) for sign in (1, -1)}
    fits = []
    for sign in (1, -1):
        pairs = zip(moving[sign], moving[-sign], strict=True)
        by_movement = max((own - opposite) / (1.05 - opposite) for own, opposite in pairs)
        by_aim = aims[sign].strength - aims[-sign].strength
        fits.append(_Fit(sign, by_movement, by_aim, max(moving[sign]) + aims[sign].strength, aims[sign]))
    return max(fits, key=lambda fit: fit.by_movement + fit.by_aim)


def find_pitch(scene: Scene, found: Geometry) -> Angle | None:
    """A column that is named so, or that follows the elevation of what is aimed at."""
    tracks, heading, stated = scene.tracks, found.heading, found.pitch
    if (stated is not None and stated.sign) or "pitch" in found.absent or not (heading or stated):
        return stated
    rows, elevations = _aimed_elevations(scene, heading)
    best: tuple[float, Angle | None] = (0.0, None)
    for hint, name in [(1.0, stated.column)] if stated else _pitch_candidates(tracks, found):
        values = tracks.columns[name]
        period = (stated.period if stated else 0.0) or tracks.periods.get(name)
        period = period or (heading.period if heading else _guess_periods(tracks, name)[0])
        radians = wrap(math.tau * values / period, math.tau)
        if not stated and len(known(radians)) and np.ptp(known(radians)) > ROUNDING * math.pi:
            continue
        match = correlate(radians[rows], elevations)
        if not hint and (abs(match) < 0.6 or _respond(tracks, name) < LEAST_RESPONSE):
            continue
        # Measured from straight up, the level is a quarter turn. Engines whose yaw is a compass's pitch down.
        is_polar = abs(mean(radians) - QUARTER) < 0.5
        is_downward = is_polar or (hint < 1 and heading is not None and heading.sign < 0)
        sign = int(np.sign(match)) if abs(match) > 0.3 else 1 - 2 * is_downward
        if hint + abs(match) > best[0]:
            best = hint + abs(match), Angle(name, period, -sign * QUARTER if is_polar else 0.0, sign)
    return best[1]


def _pitch_candidates(tracks: Tracks, found: Geometry) -> list[tuple[float, str]]:
    column = found.heading.column if found.heading else ""
    beside = [vector.axes[0] for vector in tracks.vectors if column in vector.columns[1:]]
    beside += [
        vector.axes[1] for vector in tracks.vectors if vector.columns[0] == column and 1 in vector.axes
    ]
    taken = found.columns
    otherwise = names.OTHER | names.VELOCITY - {"v"} | names.RELATIVE - {"d"} | names.AMOUNT | names.INPUT
    hinted = [
        (1.0 if names.says(name, names.PITCH) else 0.5 * (name in beside), name)
        for name in tracks.columns
        if name[:4] == column[:4]
        and name not in taken
        and not names.says(name, otherwise)
        and tracks.span(name)
    ]
    return sorted(hinted, key=lambda pair: -pair[0])[:MOST_SCREENED]


def _aimed_elevations(scene: Scene, heading: Angle | None) -> tuple[Ints, Floats]:
    """The rows and elevations of things that lie straight ahead."""
    is_ahead = np.zeros(len(scene.rows), bool)
    if heading is not None:
        ahead = heading.zero + heading.sign * math.tau * scene.tracks.columns[heading.column] / heading.period
        is_ahead = np.abs(wrap(scene.bearings - ahead[scene.rows], math.tau)) < 0.1
    return scene.rows[is_ahead], scene.elevations[is_ahead]

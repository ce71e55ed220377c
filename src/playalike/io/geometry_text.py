"""A log's geometry in plain words, for `inspect`."""

import math
from collections.abc import Iterator, Sequence

from playalike.core.errors import listing
from playalike.core.schema.geometry import PARTS, Angle, Geometry
from playalike.io.normalize.geometry import short_name

_UNITS = {360: "degrees", 6.2832: "radians", 1: "turns"}
_MOST_LISTED = 4


def describe_geometry(geometry: Geometry) -> Iterator[tuple[str, str]]:
    """Each part, by the name under which `--geometry` takes it, and what it is."""
    for part in ("position", "velocity", "facing"):
        if columns := getattr(geometry, part):
            yield part, _describe_vector(columns)
    planes = (geometry.position, *geometry.others, *geometry.listed.values(), geometry.velocity)
    axes = [short_name(name) for name in next(filter(None, planes), ())[:2]]
    if angle := geometry.heading:
        yield "heading", _describe_angle(angle) + (_describe_convention(angle, axes) if axes else "")
    if angle := geometry.pitch:
        yield "pitch", f"{_describe_angle(angle)}; it grows {'upwards' if angle.sign > 0 else 'downwards'}"
    if geometry.others:
        yield "others", listing((f"({_describe_vector(each)})" for each in geometry.others), _MOST_LISTED)
    for name, fields in geometry.listed.items():
        yield "listed", f"each of {name} is at {_describe_vector(fields)}"
    if geometry.periods:
        wraps = (
            f"{short_name(name)} wraps round after {period:g}" for name, period in geometry.periods.items()
        )
        yield "periods", listing(wraps, _MOST_LISTED)
    if geometry.absent:
        yield "turned off", "all" if {*geometry.absent} >= {*PARTS} else listing(geometry.absent)


def _describe_vector(columns: Sequence[str]) -> str:
    first, second, *up = map(short_name, columns)
    return f"{first} and {second}" + "".join(f", with {name} up" for name in up)


def _describe_angle(angle: Angle) -> str:
    units = _UNITS.get(round(angle.period, 4), f"units of which {angle.period:g} make a turn")
    return f"{short_name(angle.column)}, in {units}"


def _describe_convention(angle: Angle, axes: Sequence[str]) -> str:
    ways = [f"{sign}{axis}" for sign in "+-" for axis in axes]
    quarters = angle.zero / (math.pi / 2)
    nearest = round(quarters)
    if abs(quarters - nearest) < 0.01:
        return f"; 0 faces {ways[nearest % 4]}, and a quarter turn faces {ways[(nearest + angle.sign) % 4]}"
    zero = f"{math.degrees(angle.zero):.0f} degrees from {ways[0]} towards {ways[1]}"
    return f"; 0 faces {zero}, and it grows the {'same' if angle.sign > 0 else 'other'} way"

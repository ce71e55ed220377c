"""The palette, and colours made from others. All are `#rrggbb`."""

INK, WHITE, GOLD, DANGER = "#14161f", "#ffffff", "#ffd23f", "#ff4d4d"
SEAT_COLOURS = ("#3b82f6", "#ef4444", "#22b573", "#e9a820")
"""A seat has the same colour in every game."""


def faded(colour: str, opacity: float) -> str:
    return f"{colour[:7]}{round(255 * min(max(opacity, 0), 1)):02x}"


def mixed(first: str, second: str, share: float) -> str:
    """`share` of the way from the first to the second."""
    pairs = zip(bytes.fromhex(first[1:7]), bytes.fromhex(second[1:7]), strict=True)
    return "#" + bytes(round(a + (b - a) * min(max(share, 0), 1)) for a, b in pairs).hex()


def shaded(colour: str, share: float = 0.25) -> str:
    return mixed(colour, INK, share)

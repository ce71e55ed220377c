"""A decoded replay as decisions: each frame's input, with the state that the frame before left."""

from pathlib import Path
from unicodedata import normalize

import polars as pl

from playalike.core.errors import InputError, Note
from playalike.io.readers.slippi.decoding import Port, Replay
from playalike.io.sheet import Sheet
from playalike.io.sources.compression import strip_suffix

FIRST_FRAME, FRAMES_A_SECOND = -123, 60
BUTTONS = {"z": 0x10, "r": 0x20, "l": 0x40, "a": 0x100, "b": 0x200, "x": 0x400, "y": 0x800}
"""As the game took them. Those read from the controller are blank for a CPU, and would give it away."""
ANALOGUE = ("stick_x", "stick_y", "cstick_x", "cstick_y", "trigger")
_CODES = ("character", "action_state")
_TEAMS = ("red", "blue", "green")


def make_sheet(name: str, replay: Replay) -> Sheet:
    match = Path(strip_suffix(name)).stem
    ports = [port._replace(frames=_drop_rollbacks(port.frames)) for port in replay.ports]
    if not any(port.frames.height for port in ports):
        raise InputError(f"{name} is a replay with no frames. Leave it out.")
    tables = [
        _tabulate_port(port, [other for other in ports if _are_foes(port, other)]).with_columns(
            pl.lit(_name_player(port, match)).alias("player"), pl.lit(str(replay.stage)).alias("setup.stage")
        )
        for port in ports
    ]
    table = pl.concat(tables, how="diagonal_relaxed")
    message = f"{name} has a player with no name, who is called after the replay and the port."
    return Sheet(
        name,
        table,
        table["step"] - FIRST_FRAME + 1,
        unit="frame",
        text_columns=frozenset(column.name for column in table if column.dtype == pl.String),
        notes=[Note("unnamed-players", message)] if any(p.is_human and not p.names for p in ports) else [],
        counts={"frames": table["step"].n_unique()},
    )


def _drop_rollbacks(frames: pl.DataFrame) -> pl.DataFrame:
    """The last version of each frame. A port that is out of the game has no more."""
    frames = frames.filter(pl.col("frame").is_last_distinct()).cast({"frame": pl.Int64})
    return frames.filter(pl.col("buttons").is_not_null(), pl.col("frame") >= FIRST_FRAME).sort("frame")


def _are_foes(port: Port, other: Port) -> bool:
    return other.seat != port.seat and (port.team is None or other.team != port.team)


def _name_player(port: Port, match: str) -> str:
    if not port.is_human:
        return f"CPU level {port.cpu_level}" if port.cpu_level else "CPU"
    # The game writes names, and the # of a connect code, in full-width letters.
    return normalize("NFKC", port.names[0]) if port.names else f"{match}/P{port.seat + 1}"


def _tabulate_port(port: Port, foes: list[Port]) -> pl.DataFrame:
    table = port.frames.select(
        pl.col("frame").alias("step"),
        *((pl.col("buttons") & bit != 0).alias(f"act.{button}") for button, bit in BUTTONS.items()),
        pl.col(ANALOGUE).name.prefix("act."),
        seat=port.seat,
        kind=pl.lit("human" if port.is_human else "bot"),
        time=(pl.col("frame") - FIRST_FRAME) / FRAMES_A_SECOND,
    )
    if port.team is not None:
        table = table.with_columns(team=pl.lit(dict(enumerate(_TEAMS)).get(port.team, str(port.team))))
    table = table.join(_observe(port, "obs."), on="step", how="left", maintain_order="left")
    return (
        table.join(_observe_nearest(table, foes), on="step", how="left", maintain_order="left")
        if foes
        else table
    )


def _observe(port: Port, prefix: str) -> pl.DataFrame:
    """A port's state, under the step at which it is first known."""
    state = port.frames.drop("buttons", *ANALOGUE).with_columns(pl.col(_CODES).cast(pl.String))
    return state.select((pl.col("frame") + 1).alias("step"), pl.exclude("frame").name.prefix(prefix))


def _observe_nearest(own: pl.DataFrame, foes: list[Port]) -> pl.DataFrame:
    """At each step the closest foe, and how far away they are."""
    seen = pl.concat(_observe(foe, "obs.foe_") for foe in foes).join(
        own.select("step", "obs.x", "obs.y"), on="step"
    )
    gaps = {f"obs.foe_d{axis}": pl.col(f"obs.foe_{axis}") - pl.col(f"obs.{axis}") for axis in "xy"}
    distance = pl.col("obs.foe_dx") ** 2 + pl.col("obs.foe_dy") ** 2
    seen = seen.with_columns(**gaps).sort("step", pl.col("obs.foe_stocks") == 0, distance, "obs.foe_x")
    return seen.filter(pl.col("step").is_first_distinct()).drop("obs.x", "obs.y")

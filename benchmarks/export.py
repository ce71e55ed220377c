"""Exported clones beside native ones on real recordings: agreement, size, speed and what limits cost."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import playalike
from benchmarks.common import Table, kitchen, melee
from benchmarks.data import DEMONSTRATIONS
from playalike.clones.export.wiring import outcome_fields
from playalike.core.spec import Choice
from playalike.io.codes import codes

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

CLOSE, ONLY = 1e-4, np.zeros(1, np.int64)
HALLWAY = DEMONSTRATIONS / "ExpertHallway.demo"


def session_of(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options)


def coded(fields, array: np.ndarray) -> np.ndarray:
    columns = [
        np.append(codes(field), np.nan)[np.nan_to_num(column, nan=-1).astype(int)]
        if isinstance(field, Choice)
        else column
        for field, column in zip(fields, array.T, strict=True)
    ]
    return np.array(columns, np.float32).T


def largest_gap(clones: playalike.Clones, match: playalike.Plays, seat: playalike.Seat, path: Path) -> float:
    """Between the two clones' probabilities, as both watch one seat's whole match."""
    spec, session, agents = match.spec, session_of(path), clones[seat.player].policy.agents([seat])
    own, other = (
        match.filter(rows) for rows in (pl.col("seat") == seat.number, pl.col("seat") != seat.number)
    )
    seen, done, afters, rewards = own.array("obs"), own.array("act"), own.array("after"), own.rewards()
    others = other.array("act")[:, None] if len(other) else np.empty((len(own), 0, done.shape[1]), np.float32)
    news = np.column_stack([afters, rewards, others.reshape(len(own), -1)])
    start, gap = {"legal": 1, "memory": 0}, 0.0
    given = {
        x.name: np.full((1, x.shape[1]), start.get(x.name, np.nan), np.float32) for x in session.get_inputs()
    }
    for now in (slice(step, step + 1) for step in range(len(own))):
        given["observation"] = coded(spec.observations, seen[now])
        out = dict(zip((x.name for x in session.get_outputs()), session.run(None, given), strict=True))
        native = np.hstack([shares for _, shares in agents.probabilities(ONLY, seen[now])])
        gap = max(gap, np.abs(out["probabilities"] - native).max())
        agents.watch(ONLY, seen[now], done[now])
        agents.outcome(ONLY, afters[now], rewards[now], others[now])
        given |= {
            "last_action": coded(spec.controls, done[now]),
            "outcome": coded(outcome_fields(spec), news[now]),
        }
        given |= {"memory": out["next_memory"]} if "memory" in given else {}
    return gap


def microseconds(path: Path) -> float:
    session, times = session_of(path), []
    given = {x.name: np.zeros((1, *x.shape[1:]), np.float32) for x in session.get_inputs()}
    for _ in range(500):
        start = time.perf_counter()
        session.run(None, given)
        times.append(time.perf_counter() - start)
    return 1e6 * float(np.median(times))


def run() -> Table:
    table = Table(
        ("recording", "decisions compared", "largest gap", "file", "a decision", "log-loss", "Unity", "Godot")
    )
    for name, plays in {"Hallway": playalike.read(HALLWAY), "kitchen": kitchen(), "Melee": melee()}.items():
        clones = playalike.clone(plays, minutes=0)
        match = plays.filter(pl.col("episode") == plays.table["episode"].mode().sort()[0])
        first = match.table.row(0, named=True)
        setup = {field: first[f"setup.{field}"] for field in plays.spec.names("setup")}
        seat = playalike.Seat(first["player"], first["seat"], setup)
        with tempfile.TemporaryDirectory() as folder:
            plain, unity = (Path(folder) / f"{target}.onnx" for target in ("onnx", "unity"))
            for path in (plain, unity):
                playalike.export(
                    clones, path, player=seat.player, target=path.stem, seat=seat.number, setup=setup
                )
            gap, standing = largest_gap(clones, match, seat, plain), clones.quality["held_out"]
            table.add(
                name,
                f"{(match.table['seat'] == seat.number).sum():,}",
                f"{gap:.0e}",
                f"{unity.stat().st_size / 1e6:.1f} MB",
                f"{microseconds(unity):.0f} µs",
                f"{standing['scores']['clone']['log_loss']['value']:.3f}",
                *(f"{standing['without'][limit]['value']:+.3f}" for limit in ("outcomes", "memory")),
            )
        table.require(gap <= CLOSE, f"exported probabilities on {name}")
    return table

"""What tuning in a running game makes of the play that it sees."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from list_logs import ARENA, arena_rows

import playalike
from playalike.clones.actions import ActionEncoder
from playalike.clones.dataset import Dataset
from playalike.tuning.running import tuner as running
from playalike.tuning.running.sensitivity import measure_gains, rescale, undo_gains
from playalike.tuning.running.session import SeatStep
from playalike.tuning.running.transcript import make_log, transcribe
from playalike.tuning.running.tuner import refit_world
from playalike.tuning.scenarios import Scenarios
from playalike.tuning.settings import TuningSettings
from playalike.tuning.worlds.check import check_world
from playalike.tuning.worlds.learnt import LearntWorld
from playalike.tuning.worlds.transitions import Transitions

pytestmark = pytest.mark.usefixtures("brief_training")


def read(folder, rows, **options):
    (log := Path(folder, "log.jsonl")).write_text("\n".join(map(json.dumps, rows)))
    return playalike.read(log, **options)


def test_a_log_made_from_arrays_has_the_same_arrays(tmp_path):
    plays = read(tmp_path, arena_rows(), **ARENA)
    again = make_log(transcribe(plays, plays.spec), plays.spec)
    assert plays.spec.targets
    for role in ("obs", "act"):
        np.testing.assert_array_equal(again.array(role), plays.array(role))
    np.testing.assert_array_equal(again.listed(), plays.listed())


def aim(sensitivity=0.1):
    dice = np.random.default_rng(0)
    for episode in range(4):
        yaw, mouse = 0.0, 0.0
        for step in range(300):
            if not step % 30:
                foe = np.exp(1j * dice.uniform(0, 2 * np.pi)) * dice.uniform(3, 9)
            error = np.degrees(np.angle(foe / np.exp(1j * np.radians(yaw))))
            mouse = 0.6 * mouse + 0.8 * error + dice.normal(0, 1)
            seen = {"pos": {"x": 0.0, "y": 0.0}, "yaw": yaw, "foes": [{"x": foe.real, "y": foe.imag}]}
            yield {"episode": episode, "step": step, "player": "ana", "obs": seen, "act": {"mouse": mouse}}
            yaw = (yaw + sensitivity * mouse) % 360


def test_clones_make_up_for_another_sensitivity_and_change_in_nothing_else(tmp_path):
    plays, slower = read(tmp_path, aim()), read(tmp_path, aim(0.05))
    clones = playalike.clone(plays, holdout=0, minutes=0, settings={"width": 16, "effort": 0.2})

    def measure(log):
        both = ([seats[0] for seats in transcribe(each, clones.spec).values()] for each in (plays, log))
        return measure_gains(clones.model, *both)

    assert measure(plays) == {}
    assert measure(slower) == {0: pytest.approx(2, rel=0.01)}
    replace(clones, model=(model := rescale(clones.model, {0: 2.0}))).save(tmp_path / "doubled")
    newer = replace(plays, table=plays.table.with_columns(pl.col("act.mouse") * 2))
    assert [undo_gains(model, log, {"mouse": 2.0}) for log in (plays, newer)] == [{0: 0.5}, {}]
    agents = [each["ana"].agent(1) for each in (clones, playalike.load(tmp_path / "doubled"))]
    usual, doubled = ([agent.act(row["obs"])["mouse"] for row in list(aim())[:60]] for agent in agents)
    assert doubled == pytest.approx([2 * mouse for mouse in usual], rel=1e-3, abs=1e-3)


def walk(stride, seed):
    """Along a ring of twelve cells, of which one pays."""
    dice = np.random.default_rng(seed)
    moves = dice.choice([-1, 0, 1], (70, 100))
    cells = stride * (moves.cumsum(axis=1) - moves) % 12
    columns = {"obs.cell": cells, "act.move": moves, "reward": (cells + stride * moves) % 12 == 0}
    table = pl.DataFrame({name: values.ravel() for name, values in columns.items()})
    rows = pl.int_range(pl.len())
    return table.with_columns(
        pl.col("reward").cast(float), episode=rows // 100, step=rows % 100, player=pl.lit("ana")
    )


def test_real_steps_mend_the_world_of_a_build_that_has_changed():
    logged, real, later = (playalike.read(walk(*each)) for each in ((1, 0), (5, 1), (5, 2)))
    code = ActionEncoder.fit(logged.spec, logged.array("act"))
    dynamics = refit_world(
        Dataset(logged, logged.own_decisions, code), [*transcribe(real, code.spec).values()]
    )
    exam = Transitions.of(Dataset(later, later.own_decisions, code))
    assert check_world(LearntWorld(dynamics, exam), np.random.default_rng(0)).state > 0.95


def chase(act, start=6):
    """Cell 0 pays, and sends the player back to the start. Gives each step's cell, move and reward."""
    cell, reward = start, 0.0
    for _ in range(50):
        move = act(cell, reward)
        after = min(cell + move, 11)
        reward = float(after == 0)
        yield cell, move, reward
        cell = after or start


def test_clones_practise_in_the_mended_world_when_the_way_has_become_longer(monkeypatch):
    monkeypatch.setattr(running, "count_usual_steps", lambda decisions: 150_000)
    dice = np.random.default_rng(0)
    rows = [
        {
            "episode": episode,
            "step": step,
            "player": "ana",
            "obs.cell": cell,
            "act.move": move,
            "reward": reward,
        }
        for episode in range(100)
        for step, (cell, move, reward) in enumerate(chase(lambda *_: dice.choice([-1, -1, -1, 0, 1])))
    ]
    plays = playalike.read(pl.DataFrame(rows))
    plain = playalike.clone(plays, holdout=0, minutes=0, settings={"width": 16, "effort": 0.1}).model
    scenarios = Scenarios.of(Dataset(plays, plays.own_decisions, plain.code), plain)
    tuner = running.RunningTuner(scenarios, plain, TuningSettings(steps=24_000), None, may_refit=True)
    tuner.get_ready()
    learning, scores, has_more = tuner.learn(), [], True
    while has_more:
        match = tuner.session.open()
        steps = chase(
            lambda cell, reward, match=match: match.tick([SeatStep({"cell": cell}, reward=reward)])[0][
                "move"
            ],
            10,
        )
        rewards = [reward for *_, reward in steps]
        has_more = match.close([SeatStep(reward=rewards[-1])])
        scores.append(sum(rewards))
        next(learning)
    assert tuner.practised_steps
    assert np.mean(scores[:30]) < 0.7 * tuner.skill.target
    assert np.mean(scores[-60:]) == pytest.approx(tuner.skill.target, rel=0.2)

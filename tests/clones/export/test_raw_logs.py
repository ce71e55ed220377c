"""Exported clones with lists, targets, geometry, landmarks, flowing controls and intents."""

from dataclasses import replace

import numpy as np
import onnx
import polars as pl
import pytest
from clones.export.raw_logs import PLAYER, QUICKEST, clone_briefly, cloned, read
from exported import ONLY, OPERATORS, Session, blanked_chances, chances, coded, without_probabilities
from scipy.stats import ks_2samp

import playalike
from playalike.clones.export import godot, plain, unity
from playalike.clones.export.exporting import seated

CLOSE, SEAT = 1e-4, playalike.Seat(PLAYER)
AIM, YAW, PUSH = range(3)
LITTER = [0, 1, -7, np.nan, np.inf, -3.4e38]
CASES = [
    ("hunt", "style"),
    ("hunt", "tuned"),
    ("hunt", "dpbm"),
    ("hunt", "graph"),
    ("blind hunt", "style"),
    ("errands", "style"),
    ("errands", "tuned"),
]


def clone_of(log, method="style", **limits):
    clones = cloned(log, method)
    return replace(seated(clones.tuned or clones.model, SEAT), **limits)


def first_match(log):
    """Each decision's observation and action, as one row each."""
    plays = read(log)
    match = plays.filter(pl.col("episode") == plays.episodes[0])
    seen = np.hstack([match.array("obs"), match.listed(plays.spec)])
    return list(zip(seen[:, None], match.array("act")[:, None], strict=True))


class Shuffled:
    """An observation as a game may pass it: items in any slots, and litter in the empty ones."""

    def __init__(self, spec, seen, rng):
        self._spec, split = spec, len(spec.observations)
        self.numbers, self.levels = coded(spec.observations, seen[:, :split]), None
        for items in spec.lists:
            slots = seen[0, split:].reshape(items.slots, -1)
            fields = np.where(
                slots[:, :1], coded(items.fields, slots[:, 1:]), rng.choice(LITTER, slots[:, 1:].shape)
            )
            order = rng.permutation(items.slots)
            self.numbers = np.hstack([self.numbers, np.hstack([slots[:, :1], fields])[order].reshape(1, -1)])
            self.levels = np.append(0, 1 + np.argsort(order))
            """The game's level for each of the clone's."""
            self.is_filled = np.append(True, slots[:, 0] > 0)

    def action(self, native):
        action = coded(self._spec.controls, native)
        if self.levels is not None:
            action[:, AIM] = self.levels[native[:, AIM].astype(int)]
        return action

    def by_level(self, native):
        """Of flags, which start with the target's."""
        moved = native.copy()
        if self.levels is not None:
            moved[:, self.levels] = native[:, : len(self.levels)]
        return moved

    def shares(self, native):
        """An empty slot's share goes to "no target"."""
        if self.levels is not None:
            empty = np.flatnonzero(~self.is_filled)
            native[:, 0], native[:, empty] = native[:, 0] + native[:, empty].sum(axis=1), 0
        return self.by_level(native)


def start(session, rows=1):
    at_first = {"legal": 1, "memory": 0}
    return {name: zeros + at_first.get(name, np.nan) for name, zeros in session.zeros(rows).items()}


def test_the_cases_cover_every_part_of_the_policy():
    hunt, blind, errands = (cloned(log).model.layout for log in ("hunt", "blind hunt", "errands"))
    assert all([hunt.recent, hunt.unit, hunt.speed, hunt.landmarks, hunt.angles, errands.intents])
    origins = [(origin, flow.period) for layout in (hunt, blind) for origin, flow in layout.flows.values()]
    assert origins[:3] == [("obs.state.yaw", 360), ("act.input.push", 0), ("act.input.yaw", 360)]
    assert list(read("hunt").spec.targets) == [AIM]
    assert clone_of("blind hunt").pose_controls == ["input.yaw"]


@pytest.mark.parametrize(("log", "method"), CASES)
def test_probabilities_agree_over_a_whole_match_in_whatever_slots_the_items_are(log, method):
    clone, rng, spec = clone_of(log, method), np.random.default_rng(0), read(log).spec
    session, agents = Session(plain.wired(clone)), clone.agents
    given, between = start(session), without_probabilities(plain.wired(clone))
    for step, (seen, played) in enumerate(first_match(log)):
        shuffled, masks = Shuffled(spec, seen, rng), rng.random((1, spec.mask_width)) < 0.7
        masks[:, [part.start for part in spec.mask_slices.values()]] = True
        if spec.targets:
            masks[:, : len(shuffled.levels)] &= shuffled.is_filled
        masks |= step % 2 == 1
        is_compared = len(clone.code.heads) == 1 or step % 31 == 0
        given |= {"observation": shuffled.numbers, "legal": shuffled.by_level(masks)}
        out = (session if is_compared else between)(**given)
        if is_compared:
            assert np.abs(out["probabilities"] - shuffled.shares(chances(agents, seen, masks))).max() < CLOSE
        for action in (out["action"], out["likeliest_action"]) if spec.targets else ():
            assert action[0, AIM] in shuffled.levels[shuffled.is_filled & masks[0, : len(shuffled.levels)]]
        agents.watch(ONLY, seen, played)
        given |= {"memory": out.get("next_memory"), "last_action": shuffled.action(played)}


@pytest.mark.parametrize("log", ["hunt", "blind hunt"])
def test_in_unity_a_clone_remembers_its_own_targets_and_movements(log):
    clone, rng, spec = clone_of(log, has_outcomes=False), np.random.default_rng(0), read(log).spec
    session, agents, aims = Session(unity.wired(clone, with_probabilities=True)), clone.agents, 0
    memory, masks = session.zeros()["recurrent_in"], np.ones((1, spec.mask_width))
    for step, (seen, _) in enumerate(first_match(log)[:100]):
        shuffled = Shuffled(spec, seen, rng)
        out = session(obs_0=shuffled.numbers, action_masks=masks, recurrent_in=memory)
        if step % 11 == 0:
            assert np.abs(out["probabilities"] - shuffled.shares(chances(agents, seen))).max() < CLOSE
        (aim, fire), memory = out["discrete_actions"][0], out["recurrent_out"]
        action = [list(shuffled.levels).index(aim), *out["continuous_actions"][0], fire]
        agents.watch(ONLY, seen, np.array([action], np.float32))
        aims += aim > 0
    assert aims > 10


@pytest.mark.parametrize(("log", "method"), [("hunt", "tuned"), ("errands", "style")])
def test_in_godot_flows_jump_or_move_on_from_an_observation(log, method):
    clone, rng = clone_of(log, method, has_memory=False), np.random.default_rng(0)
    session = Session(godot.wired(clone, with_probabilities=True))
    for seen, _ in first_match(log)[20::70]:
        shuffled = Shuffled(read(log).spec, seen, rng)
        out = session(obs=shuffled.numbers, state_ins=[0])["probabilities"]
        assert np.abs(out - shuffled.shares(blanked_chances(clone.agents, seen))).max() < CLOSE


def test_a_clone_without_memory_loses_nothing_in_godot(tmp_path):
    clones = clone_briefly(read("hunt"), QUICKEST | {"memory": False})
    assert playalike.export(clones, tmp_path / "clone.onnx", target="godot")["warnings"] == []
    clone, match = replace(seated(clones.model, SEAT), has_memory=False), first_match("hunt")
    for seen, played in match[:20]:
        clone.agents.watch(ONLY, seen, played)
    shuffled = Shuffled(clones.spec, seen := match[20][0], np.random.default_rng(0))
    out = Session(godot.wired(clone, with_probabilities=True))(obs=shuffled.numbers, state_ins=[0])
    assert np.abs(out["probabilities"] - shuffled.shares(chances(clone.agents, seen))).max() < CLOSE


def test_godot_warns_of_a_heading_that_only_the_last_action_tells(tmp_path):
    about = playalike.export(cloned("blind hunt"), tmp_path / "clone.onnx", target="godot")
    assert [warning["code"] for warning in about["warnings"]] == ["no-memory", "no-pose"]


def turns(yaws):
    return (np.diff(yaws, axis=0) + 180) % 360 - 180


def test_flowing_controls_are_as_smooth_as_natively_and_the_likeliest_are_central():
    clone, seats, spec = clone_of("blind hunt"), 100, read("blind hunt").spec
    session = without_probabilities(plain.wired(clone))
    agents, rng = clone.agents.model.agents([SEAT] * seats), np.random.default_rng(0)
    given, ours, theirs, likeliest = start(session, seats), [], [], []
    for seen, _ in first_match("blind hunt")[:60]:
        out = session(**given | {"observation": Shuffled(spec, seen, rng).numbers.repeat(seats, axis=0)})
        given |= {"memory": out["next_memory"], "last_action": out["action"]}
        theirs.append(out["action"])
        likeliest.append(out["likeliest_action"])
        ours.append(agents.act(np.arange(seats), seen.repeat(seats, axis=0)).copy())
    ours, theirs, likeliest = map(np.array, (ours, theirs, likeliest))

    assert (np.abs(np.diff(theirs[:, :, YAW], axis=0)) > 340).sum() > 10
    for control in (YAW, PUSH):
        native, exported = (turns(each[:, :, control]) for each in (ours, theirs))
        assert ks_2samp(native.ravel(), exported.ravel()).statistic < 0.05
        misses = np.abs(turns(np.array([likeliest[1:, :, control], theirs[1:, :, control]])))
        assert np.median(misses) < 1.3 * np.median(np.abs(exported))
        assert len(np.unique(likeliest[:, :, control])) > 2 * clone.code.sizes[control]


@pytest.mark.parametrize("target", ["onnx", "unity", "godot"])
def test_a_file_is_small_and_holds_no_nan_whatever_is_unknown(target, tmp_path):
    about = playalike.export(cloned("hunt"), tmp_path / "clone.onnx", target=target)
    model = onnx.shape_inference.infer_shapes(onnx.load(tmp_path / "clone.onnx"))
    assert {node.op_type for node in model.graph.node} <= OPERATORS
    assert about["bytes"] < 500_000
    # Unity's own stand-in for NaN, so that any NaN is the graph's doing.
    model.graph.output.extend(model.graph.value_info)
    onnx.save(model, tmp_path / "open.onnx")
    session, rng = Session(tmp_path / "open.onnx"), np.random.default_rng(0)
    given = session.zeros(20)
    for name in {"observation", "last_action", "outcome", "obs_0", "obs"} & {*given}:
        given[name] = rng.choice([0, 1, np.finfo(np.float32).min], given[name].shape)
    assert not [name for name, array in session(**given).items() if np.isnan(array).any()]


def test_the_layout_and_the_command_describe_lists_and_targets(tmp_path, cli):
    cloned("hunt").save(tmp_path)
    run = cli("export", tmp_path, "--target", "unity", "-o", tmp_path / "ana.onnx")
    words, layout = " ".join(run.out.split()), Session(tmp_path / "ana.onnx").about["layout"]
    foes, aim = layout["obs_0"][-1], layout["discrete_actions"][0]
    assert f"state.foes ({foes['slots']} slots, each: filled, hp, kind (0=bat, 1=imp), pos.x, pos.y)" in words
    assert "input.aim (0=none, or 1 + a slot of state.foes)" in words
    assert (foes["id"], foes["axes"][0]) == ("id", ["state.pos.x", "pos.x"])
    assert (aim["of"], aim["size"]) == ("state.foes", foes["slots"] + 1)

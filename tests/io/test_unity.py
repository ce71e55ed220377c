import json
import struct
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from playalike.api.reading import read
from playalike.core.errors import InputError
from playalike.core.spec import Choice, Number, Sensor
from playalike.io.readers.unity import messages
from playalike.io.writing import check_target, write, write_to

pytestmark = pytest.mark.usefixtures("brief_training")

SAMPLES = {
    # records, decisions, episodes, reward, alignment
    "test": (2144, 2122, 22, 213.4, "next"),
    "Expert3DBall": (549, 548, 1, 54.8, "same"),
    "ExpertBasic": (73, 72, 11, 9.28, "same"),
    "ExpertHallway": (4395, 4394, 91, 79.128, "next"),
    "ExpertPyramid": (1751, 1741, 10, 16.264, "next"),
    "ExpertGridWorld": (53, 39, 13, 12.74, "next"),
    "testdcvis": (38, 37, 1, 0, "same"),
    "testhybridvis": (25, 24, 1, 4, "next"),
}


def floats(*numbers):
    return struct.pack(f"<{len(numbers)}f", *numbers)


def record(seen, action, shape=None, name=b"", **state):
    observation = messages.Observation(
        name=name, shape=shape or [len(seen)], floats={"packed": floats(*seen)}
    )
    state["observations"] = [observation.SerializeToString()]
    return messages.Record(state=state, action={"discrete": action})


def demo(records, branches=(3,), counted=None, trailer=True):
    """As Unity's recorder leaves it."""
    header = messages.Header(version=1, name=b"Demo", records=len(records) if counted is None else counted)
    behaviour = messages.Behaviour(name=b"Walker", controls={"branches": branches})
    body = b"".join(map(messages.serialize_prefixed, [behaviour, *records]))
    return messages.serialize_prefixed(header).ljust(33, b"\0") + body + header.SerializeToString() * trailer


def walk(lag, length=200):
    """Each action moves the agent by -1, 0 or 1, and is held for a while."""
    moves = np.random.default_rng(0).integers(3, size=length).repeat(3)[:length]
    places = np.append(0, np.cumsum(moves - 1))[:length]
    return [record([place], [move]) for place, move in zip(places, np.roll(moves, lag), strict=True)]


@pytest.fixture
def sample(samples):
    return lambda name: samples / "mlagents-demo" / f"{name}.demo"


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_gives_its_counts_and_comes_back_the_same(name, sample, cli, notes, tmp_path):
    *counts, reward, alignment = SAMPLES[name]
    said = json.loads(cli("inspect", sample(name), "--json").out)
    assert [said["records"], said["decisions"], said["episodes"]] == counts
    plays = read(sample(name))
    assert plays.players == [name]
    assert plays.table["reward"].sum() == pytest.approx(reward, abs=1e-3)
    assert f"aligned-{alignment}" in notes(plays)

    again = read(write(read(write(plays, tmp_path / "kept.parquet")), tmp_path / f"{name}.demo"))
    assert again.spec == plays.spec
    assert_frame_equal(again.table, plays.table, check_column_order=False)


@pytest.mark.parametrize("name", ["test", "Expert3DBall"])
def test_the_platform_tilts_by_the_action_of_its_own_row(name, sample):
    def correlation(**options):
        tilt = pl.col("obs.obs_0.0").diff().shift(-1).over("episode")
        return read(sample(name), **options).table.select(pl.corr(tilt, "act.continuous_0")).item()

    assert correlation() > 0.99
    assert abs(correlation(align="same" if name == "test" else "next")) < 0.3


def test_sensors_controls_masks_and_images(sample, notes):
    hybrid, grid = read(sample("testhybridvis")), read(sample("ExpertGridWorld"))
    assert hybrid.spec.sensors == (Sensor("obs_0", (3, 84, 84), True), Sensor("obs_1", (1,)))
    assert [type(control) for control in hybrid.spec.controls] == [Number] * 3 + [Choice]
    assert hybrid.spec.controls[3] == Choice("discrete_0", (0, 1))
    assert hybrid.table["image.obs_0"][0].startswith(b"\x89PNG")
    assert "clones use only the vector observations" in notes(hybrid)["images"]
    assert read(sample("testdcvis")).spec.sensors[1] == Sensor("obs_1", (0,))
    assert grid.spec.sensors == (Sensor("obs_0", (3, 64, 84), True),)
    assert grid.table["legal.discrete_0"][1].to_list() == [0, 1, 2, 3]
    assert "illegal-actions" not in notes(grid)


def test_images_alone_can_be_converted_and_cloned(sample, cli, tmp_path):
    converted = cli("convert", sample("ExpertGridWorld"), "-o", tmp_path / "plain.csv")
    assert "image.obs_0 is left out" in converted.err
    assert len(read(tmp_path / "plain.csv")) == 39
    assert cli("clone", sample("ExpertGridWorld"), "-o", tmp_path / "clones").status == 0


def test_an_image_of_floats_gets_its_channels_first(log):
    pixels = np.arange(4 * 5 * 3).reshape(4, 5, 3)
    plays = read(log(demo([record(pixels.ravel(), [1], shape=[4, 5, 3])] * 2), "a.demo"))
    kept = np.frombuffer(plays.table["image.obs_0"][0], "<f4").reshape(plays.spec.sensors[0].shape)
    assert (kept[2] == pixels[:, :, 2]).all()


@pytest.mark.parametrize(("lag", "alignment"), [(0, "same"), (1, "next")])
@pytest.mark.parametrize("trailer", [True, False])
def test_the_play_outweighs_the_marks(lag, alignment, trailer, log, notes):
    plays = read(log(demo(walk(lag), trailer=trailer), "any name.bin"))
    assert '"discrete_0" there explains' in notes(plays)[f"aligned-{alignment}"]
    assert (plays.table["obs.obs_0.0"].diff().shift(-1) == plays.table["act.discrete_0"] - 1).all()


def test_a_reaction_is_not_taken_for_a_cause(log, notes):
    cues = np.random.default_rng(0).integers(2, size=300)
    content = demo([record([cue], [cue]) for cue in cues])
    assert "the play does not show which" in notes(read(log(content, "a.demo")))["aligned-next"]


def test_masks_tell_which_way_where_nothing_else_does(log, notes):
    only = [bytes(flag != allowed for flag in range(3)) for allowed in range(3)]
    records = [record([0], [step % 3], forbidden=only[step % 3]) for step in range(9)]
    assert "masks forbid" in notes(read(log(demo(records), "a.demo")))["aligned-same"]


def test_an_override_is_obeyed_and_doubted(log, notes):
    plays = read(log(demo(walk(1)), "a.demo"), align="same")
    assert "It looks like the next" in notes(plays)["aligned-same"]


def test_rewards_and_ends_go_to_the_decisions_that_led_to_them(log):
    records = [
        record([0], [0]),
        record([1], [2], reward=1),
        record([2], [1], reward=10, group_reward=5, done=True),
        record([3], [0], reward=0.5),
        record([4], [2], reward=2),
    ]
    table = read(log(demo(records), "ana.demo")).table
    assert table["episode", "obs.obs_0.0", "act.discrete_0", "reward", "after.group_reward"].rows() == [
        ("ana/0", 0, 2, 1, 0),
        ("ana/0", 1, 1, 10, 5),
        ("ana/1", 3, 2, 2.5, 0),
    ]


def test_files_merge_and_players_can_be_named(log):
    files = [log(demo(walk(1, 30)), name) for name in ("team/ana.demo", "team/bo.demo")]
    assert read(files[0].parent).episodes == ["ana/0", "bo/0"]
    assert read(files).players == ["ana", "bo"]
    assert read(files, player="@folder").players == ["team"]
    assert read(files, player="Cy").players == ["Cy"]


def test_an_observation_may_be_added_between_recordings(log, notes):
    old, new = (log(demo([record([1] * size, [1])] * 2), f"{size}.demo") for size in (1, 3))
    plays = read([old, new])
    assert plays.spec.sensors == (Sensor("obs_0", (3,)),)
    assert "matched by place" in notes(plays)["different-sensors"]
    assert '"obs.obs_0.1", "obs.obs_0.2" are not in' in notes(plays)["absent-column"]


def sensed(name, *shape):
    return demo([record(range(np.prod(shape)), [1], shape, name.encode())] * 3)


STACKED = ("StackingSensor_size3_VectorSensor_size2", 6)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (STACKED, ("StackingSensor_size2_VectorSensor_size3", 6)),
        (STACKED, ("StackingSensor_size3_VectorSensor_size3", 9)),
        (STACKED, ("VectorSensor_size6", 6)),
        (("RayPerceptionSensor", 12), ("RayPerceptionSensor", 15)),
        (("Eyes", 4), ("VectorSensor_size4", 4)),
        (("", 3, 2), ("", 2, 3)),
    ],
)
def test_sensors_whose_places_mean_different_things_are_refused(old, new, log, refusal):
    message = refusal([log(sensed(*old), "old.demo"), log(sensed(*new), "new.demo")])
    assert all(part in message for part in ("old.demo", "new.demo", old[0], new[0], "different things"))


@pytest.mark.parametrize("copy", ["copy.parquet", "copy.demo"])
def test_a_converted_recording_still_knows_its_stacks(copy, log, refusal, tmp_path):
    old = write(read(log(sensed(*STACKED), "old.demo")), tmp_path / copy)
    assert len(read([old, log(sensed(*STACKED), "same.demo")]).players) == 2
    assert "different things" in refusal([old, log(sensed("VectorSensor_size6", 6), "new.demo")])


def test_a_named_vector_sensor_may_grow(log):
    files = [log(sensed(f"VectorSensor_size{size}", size), f"{size}.demo") for size in (2, 3)]
    assert read(files).spec.sensors == (Sensor("obs_0", (3,)),)


@pytest.mark.parametrize(
    ("options", "seen"),
    [
        ({"observe": "obs_0.0,obs_0.2"}, [0, 2]),
        ({"observe": "obs.obs_0.1"}, [1]),
        ({"observe": "*.1"}, [1]),
        ({"observe": "obs_0", "action": "discrete_0"}, [0, 1, 2]),
        ({"after": "obs_0.1"}, [0, 2]),
        ({"after": "obs_0.1", "observe": "obs_0.*"}, [0, 2]),
    ],
)
def test_only_what_is_named_is_observed(options, seen, log, tmp_path):
    path = log(sensed("", 3), "a.demo")
    for source in (path, write(read(path), tmp_path / "a.parquet")):
        spec = read(source, **options).spec
        assert spec.names("obs") == [f"obs_0.{place}" for place in seen]
        assert (spec.names("act"), spec.sensors) == (["discrete_0"], (Sensor("obs_0", (3,)),))


@pytest.mark.parametrize("values", [(-1, 0, 1), (1, 2, 3), (-1, 1), (-1, 0, 1, 2), (0, 5, 10)])
def test_a_branch_has_the_values_that_a_heuristic_wrote(values, log, notes):
    plays = read(log(demo([record([0], [value]) for value in values * 4]), "a.demo"), align="same")
    assert plays.spec.controls == (Choice("discrete_0", values),)
    assert plays.table["act.discrete_0"].to_list() == [*values] * 4
    assert "0 to 2" in notes(plays)["branch-values"]


def loaded(path):
    """Pairs as Unity's loader makes them: a record's observation and action, the next one's outcome."""
    content, records = path.read_bytes(), []
    _, place = messages.parse_prefixed(messages.Behaviour, content, 33)
    for _ in range(messages.parse_prefixed(messages.Header, content, 0)[0].records):
        found, place = messages.parse_prefixed(messages.Record, content, place)
        records.append(found)
    for now, then in pairwise(records):
        seen = np.frombuffer(messages.Observation.FromString(now.state.observations[0]).floats.packed, "<f4")
        action = [*np.frombuffer(now.action.continuous, "<f4"), *now.action.discrete]
        yield seen.tolist(), action, list(now.state.forbidden), then.state.reward, then.state.done


def test_any_log_is_written_with_each_action_beside_its_observation(log, tmp_path):
    table = """
        player,step,obs.x,obs.foe,act.move,act.aim,legal.move,reward,time
        ana,0,1.5,near,left,2.5,left,1,0
        bo,0,,far,right,0.25,,2,0
        ana,1,2.5,,right,-0.5,,3,1
        ana,2,3.5,far,,0.5,,4,2
    """
    notes = write_to(check_target(path := tmp_path / "out.demo"), read(log(table)))
    assert list(loaded(path)) == [
        ([1.5, 1], [2.5, 0], [0, 1], 1, False),
        ([2.5, -1], [-0.5, 1], [], 7, True),
        ([0, 0], [0.25, 1], [], 2, True),
    ]
    said = {note.code: note.message for note in notes}
    assert said.keys() == {
        "array-layout",
        "unwritten-rows",
        "filled-values",
        "split-seats",
        "unwritten-columns",
    }
    assert "aim, move (0 left, 1 right)" in said["array-layout"]
    assert "the players' names, time" in said["unwritten-columns"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"version https://git-lfs", "does not start like"),
        (
            demo(walk(1, 9))[:-30],
            "record 9 of 9: the file is cut short there. Copy or record the file again, or",
        ),
        (demo(walk(1, 9), counted=0), "its header counts no records"),
        (demo(walk(1, 9), counted=2**31 - 1), "limit of 10,000,000 records"),
        (demo([], counted=1, trailer=False) + b"\xff\xff\xff\xff\x07", "limit of 16 MB"),
        (demo(walk(1, 9), branches=[2**30]), "values a branch"),
        (demo([record([1], [0], shape=[2**30, 2**30])]), "does not hold what its shape"),
        (demo([record([0] * 5000, [0])] * 2), "limit of 4,096 columns"),
        (demo([record([1], [0]), record([1, 2], [0])]), "record 2 of 2: its observations differ"),
        (demo([*walk(1, 9), record([1], [7])]), "record 10: 7 is not an action of branch 0"),
        (demo(walk(1, 1)), "no record has a decision"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused(content, cause, log, refusal):
    assert cause in refusal(log(content, "bad.demo"))


@pytest.mark.parametrize("counted", [None, 0], ids=["cut", "crashed"])
def test_whole_records_are_salvaged(counted, log, notes):
    whole = read(log(demo(walk(1, 50)), "whole/a.demo"))
    saved = read(log(demo(walk(1, 50), counted=counted, trailer=False)[:-3], "a.demo"), salvage=True)
    assert "Read 49 whole records" in notes(saved)["salvaged"]
    assert_frame_equal(saved.table, whole.table[:-1])


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(
            st.floats(width=32, allow_nan=False, allow_infinity=False), st.integers(0, 2), st.booleans()
        ),
        min_size=1,
        max_size=20,
    )
)
def test_whatever_is_written_reads_back(tmp_path_factory, rows):
    numbers, choices, ends = zip(*rows, strict=True)
    table = pl.DataFrame({"obs.x": numbers, "act.aim": numbers, "act.move": choices, "reward": choices})
    table = table.with_columns(player=pl.lit("ana"), episode=np.cumsum(ends) + 100)
    plays = read(table, number="x,aim")
    again = read(write(plays, tmp_path_factory.mktemp("demo") / "a.demo"))
    assert again.table["obs.obs_0.0"].to_list() == again.table["act.continuous_0"].to_list() == list(numbers)
    assert again.table["act.discrete_0"].to_list() == again.table["reward"].to_list() == list(choices)
    assert (again.episode_index == plays.episode_index).all()


SOUND = demo(
    [record([step, 1], [step % 3], reward=1, done=step == 3, forbidden=b"\0\0\1") for step in range(6)]
)


@settings(max_examples=30)
@given(st.dictionaries(st.integers(0, len(SOUND) - 1), st.integers(0, 255), max_size=3), st.integers(0, 60))
def test_damage_gives_fewer_decisions_or_a_refusal(tmp_path_factory, changes, cut):
    path = tmp_path_factory.mktemp("demo") / "a.demo"
    path.write_bytes(bytes(changes.get(at, byte) for at, byte in enumerate(SOUND[: len(SOUND) - cut])))
    try:
        assert len(read(path, salvage=True)) <= 6
    except InputError as error:
        assert str(path) in str(error)  # noqa: PT017

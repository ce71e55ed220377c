import json
import math

import numpy as np
import polars as pl
import pytest

import playalike
from playalike.core.schema.geometry import PARTS, Angle, Geometry
from playalike.core.spec import Choice, Items, Number, Spec
from playalike.io.normalize.geometry import parse_geometry, write_entries

ENTRIES = "position=x:z, heading=Yaw:-360:90, others=none"
STATED = Geometry(("obs.x", "obs.z"), heading=Angle("obs.yaw", 360, math.pi / 2, -1), absent=("others",))


@pytest.fixture
def log(tmp_path):
    numbers = np.random.default_rng(0).random((4, 30))
    table = pl.DataFrame(dict(zip(("obs.x", "obs.z", "obs.yaw", "act.yaw"), numbers, strict=True)))
    table.with_columns(pl.lit("day").alias("obs.light"), player=pl.lit("ana")).write_csv(tmp_path / "log.csv")
    return tmp_path / "log.csv"


@pytest.mark.parametrize("reader", [playalike.read, playalike.stream])
def test_a_stated_geometry_survives_streaming_and_parquet(log, tmp_path, reader):
    (tmp_path / "map.toml").write_text(f"geometry = {json.dumps(ENTRIES.split(','))}")
    plays = reader(log, map=tmp_path / "map.toml")
    playalike.write(plays, tmp_path / "log.parquet")
    filtered = playalike.read(log, geometry=ENTRIES).filter(pl.col("step") < 5)
    restated = reader(playalike.read(log), geometry=ENTRIES)
    for each in (plays, filtered, restated, reader(plays), reader(tmp_path / "log.parquet")):
        assert (each.spec.geometry, each.spec.geometry.absent) == (STATED, ("others",))
    assert reader(tmp_path / "log.parquet", geometry="auto").spec.geometry is None
    assert reader(tmp_path / "log.parquet", geometry="off").spec.geometry.absent == PARTS


def test_writing_csv_says_that_the_geometry_is_lost(log, tmp_path, caplog):
    playalike.write(playalike.read(log, geometry=ENTRIES), tmp_path / "again.csv")
    assert "--geometry" in caplog.text


def test_entries_are_written_as_they_are_read():
    x, y, yaw = (Number(name, 0, 9) for name in ("x", "y", "yaw"))
    spec = Spec((yaw,), (x, Choice("y", (1, 2)), yaw), lists=(Items("foes", (x, y), 16),))
    entries = ["position=x:y", "heading=act.yaw:-360:90", "listed=foes.x:foes.y", "periods=yaw:360"]
    geometry = parse_geometry(entries, spec)
    assert (geometry.listed, geometry.periods) == ({"foes": ("x", "y")}, {"obs.yaw": 360})
    assert list(write_entries(geometry)) == entries
    assert parse_geometry(["pitch=yaw:360"], spec).pitch == Angle("obs.yaw", 360, sign=0)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ("heading=yew", 'no numeric field "yew". Did you mean "yaw"'),
        ("heading=light", "hold numbers"),
        ("postion=x:z", 'Did you mean "position"'),
        ("position=x", "X:Y or X:Y:UP"),
        ("position=x:x", "X:Y or X:Y:UP"),
        ("position=x:z,position=z:x", "twice"),
        ("heading=yaw:degrees", "COLUMN:PERIOD"),
        ("heading=yaw:0", "COLUMN:PERIOD"),
        ("periods=yaw", "COLUMN:PERIOD"),
        ("listed=x:z", 'no numeric field "x"'),
        ("off,heading=yaw", 'only "off"'),
    ],
)
def test_a_bad_entry_is_named_with_the_way_out(log, entries, message):
    with pytest.raises(playalike.InputError, match=f"--geometry .*{message}"):
        playalike.read(log, geometry=entries)

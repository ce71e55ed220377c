import re
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest
from needs import needed

from playalike.core.errors import InputError
from playalike.io.options import LogOptions
from playalike.studies.clips.catalogue import read_catalogue
from playalike.studies.clips.clip import ClipRequest
from playalike.studies.clips.ffmpeg import find_ffmpeg, probe
from playalike.studies.clips.making import make_clips


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    needed(find_spec("imageio_ffmpeg") or shutil.which("ffmpeg"), "ffmpeg")
    monkeypatch.chdir(tmp_path)


def video(path, seconds=2.0, size="64x48", rate=10, sound=False, more=()):
    path.parent.mkdir(parents=True, exist_ok=True)
    inputs = ["-f", "lavfi", "-i", f"testsrc=s={size}:r={rate}", *["-f", "lavfi", "-i", "sine"] * sound]
    rest = ["-t", str(seconds), "-metadata", "title=a secret", *more, f"file:{path}"]
    subprocess.run([find_ffmpeg(), "-v", "error", *inputs, *rest], check=True)


def make(folder, *sources, **wanted):
    clips = make_clips(
        folder / "study", sources, LogOptions(), ClipRequest(**{"each": 2, "seconds": 1} | wanted)
    )
    return clips, [folder / "study/clips" / clip.name for clip in clips]


def streams(path):
    text = subprocess.run([find_ffmpeg(), "-i", path], capture_output=True, text=True, check=False).stderr
    return re.sub(r"\d+ kb/s", "", text[text.index("  Metadata:") :])


@pytest.mark.parametrize("sound", [False, True])
def test_unlike_videos_become_like_clips(tmp_path, caplog, sound):
    odd = "-a é.MOV" if sys.platform == "win32" else "-a: é %d.MOV"
    video(tmp_path / "People/ana" / odd, 1.3, "97x61", 25, sound=True, more=["-c:v", "mjpeg"])
    video(tmp_path / "People/bo/b.webm", 1.2, "48x96", 15, more=["-live", "1", "-c:v", "libvpx"])
    video(tmp_path / "other/long.ts", 3.5, rate=24)
    (tmp_path / "People/._junk.mp4").write_text("")
    clips, paths = make(tmp_path, "People", "ours=other/long.ts", sound=sound)
    assert sorted((clip.condition, clip.player, clip.kind) for clip in clips) == [
        *[("People", player, "human") for player in ("ana", "bo")],
        *[("ours", "ours", "bot")] * 2,
    ]
    assert read_catalogue(tmp_path / "study") == clips
    assert len({streams(path) for path in paths}) == 1
    assert {(v.width, v.height, v.frames, v.has_sound) for v in map(probe, paths)} == {(64, 48, 15, sound)}
    for content in (path.read_bytes() for path in paths):
        assert b"secret" not in content
        assert content.index(b"moov") < content.index(b"mdat")
    assert re.findall(r"differ in ([\w ]+)", caplog.text) == [
        "resolution",
        "shape",
        "frame rate",
        *["sound"] * sound,
    ]


def test_all_are_cut_to_the_shortest(tmp_path, caplog):
    video(tmp_path / "human/a.mp4", 1.5)
    video(tmp_path / "bot/b.gif", 3.2)
    clips, paths = make(tmp_path, "human", "bot", seconds=15)
    assert [clip.condition for clip in clips] == ["human", "bot", "bot"]
    assert [probe(path).seconds for path in paths] == [1.5] * 3
    assert "Every clip lasts 1.5 seconds" in caplog.text


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_video_is_named(tmp_path, kept):
    video(path := tmp_path / "human/a.mp4")
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=r"a\.mp4 cannot be read as a video"):
        make(tmp_path, "human")
    assert not (tmp_path / "study").exists()


def test_videos_and_logs_do_not_mix(tmp_path):
    video(tmp_path / "human/a.mp4")
    (tmp_path / "log.csv").write_text("player,act.move\nana,rock\n")
    with pytest.raises(InputError, match="only logs or only videos"):
        make(tmp_path, "human", "log.csv")


def test_without_ffmpeg_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match=r"playalike\[video\]"):
        find_ffmpeg()

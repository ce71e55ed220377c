"""The README and the guides are followed as written, each in an empty folder."""

import json
import re
import secrets
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import polars as pl
import pytest
from docs.pages import GUIDES, ROOT, blocks, shell_commands, spans
from needs import needed
from serving import until
from studies.running import Judge

import playalike
from playalike.demo.overcooked import UnavailableError, load_trials
from playalike.demo.run import make_raw_log

SETTING_UP = ("make", "source")
"""These made the environment that we are in. The demo has a test of its own."""
USUAL_SERVICE = "127.0.0.1:8765"
PAIRS, LAYOUTS, STEPS = "pair(01|02|03|20|22|23)", ["cramped_room", "asymmetric_advantages"], 250
"""The part of the demo's real log that the guides are followed on."""


class Reader:
    """Follows a page. A server runs on a free port until the next command, as if stopped with Ctrl+C."""

    def __init__(self, cli, demo):
        self.demo = demo
        self.cli, self.names, self.service, self.servers = cli, {}, None, ExitStack()

    def follow(self, text):
        with self.servers:
            for language, code in blocks(text):
                assert language in ("sh", "python"), f"a block of {language or 'text'} cannot be followed"
                if language == "python":
                    assert self.service or USUAL_SERVICE not in code, "the page has not started the service"
                    exec(code.replace(USUAL_SERVICE, self.service or ""), self.names)
                    continue
                for program, *words in shell_commands(code):
                    if program == "rm":
                        Path(*words).unlink()
                    elif program not in SETTING_UP:
                        assert program == "playalike", f"{program} cannot be followed"
                        self._run(words)
        promised = [span for span in spans(text) if re.fullmatch(r"[\w-]+(/[\w-]+)+\.\w+", span)]
        assert [path for path in promised if not Path(path).is_file()] == [], "files that the page names"

    def _run(self, words):
        self.servers.close()
        self.service = None
        if words == ["demo", "-o", "demo"]:
            shutil.copytree(self.demo(), "demo")
        elif words[0] == "serve":
            self.service = self._serve(words).base_url.netloc.decode()
        elif words[:2] == ["study", "serve"]:
            Judge(self._serve(words)).go_to("end")
        elif words[0] == "view" or "--agent me " in " ".join(words):
            self._serve([*words, "--no-browser"])
        else:
            run = self.cli(*words)
            assert run.status == 0, run.err

    def _serve(self, words):
        """Gives a client of the server, once its page has loaded."""
        log = Path("server.log")
        with log.open("w") as errors:
            process = subprocess.Popen(
                [sys.executable, "-m", "playalike", *words, "--port", "0"], stderr=errors
            )
        self.servers.callback(process.wait)
        self.servers.callback(process.terminate)
        address = re.compile(r"http://127\.0\.0\.1:\d+/")
        started = until(lambda: process.poll() is not None or address.search(log.read_text()))
        assert started is not True, log.read_text()
        judge = {"authorization": f"Bearer {secrets.token_hex(16)}"} if words[0] == "study" else {}
        client = self.servers.enter_context(
            httpx.Client(base_url=started[0], headers=judge, trust_env=False, timeout=120)
        )
        assert "<title>" in client.get("/").raise_for_status().text
        return client


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """A quick stand-in for what the demo leaves: part of its log, and briefly trained clones."""
    try:
        inputs = load_trials()
    except UnavailableError as error:
        needed(False, f"the Overcooked trials. {error}")
    part = pl.col("player").str.contains(PAIRS) & pl.col("setup.layout").is_in(LAYOUTS)
    inputs = inputs.filter(inputs.table.select(part & (pl.col("step") < STEPS)).to_series().to_numpy())
    folder = tmp_path_factory.mktemp("demo")
    log = playalike.read(playalike.write(make_raw_log(inputs), folder / "log.csv"))
    clones = playalike.clone(log, minutes=0, finish=False, settings={"width": 16, "effort": 0.05})
    clones.save(folder)
    playalike.write_report(clones, folder / "report.html")
    return folder


@pytest.fixture
def reader(cli, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Reader(cli, lambda: request.getfixturevalue("demo"))


def follow(reader, page):
    reader.follow((ROOT / page).read_text("utf-8"))
    return reader.names


def test_the_readme(reader):
    names = follow(reader, "README.md")
    assert names["chances"]["move"]["paper"] > 0.5
    assert names["action"]["move"] in names["chances"]["move"]


def test_the_game_developers_guide(reader):
    names = follow(reader, "docs/guides/game-developer.md")
    assert names["decision"]["by"] == "clone"
    assert Path("cook.onnx").is_file()
    assert "pair01_b" not in playalike.load("demo")


def test_the_researchers_guide(reader):
    follow(reader, "docs/guides/researcher.md")
    assert pl.read_csv("my-study/results/answers.csv")["judge"].n_unique() == 1
    results = json.dumps(json.loads(Path("my-study/results/results.json").read_text("utf-8")))
    assert set(re.findall(r'"conclusion": "(\w+)"', results)) == {"undecided"}


def test_the_analysts_guide(reader):
    follow(reader, "docs/guides/anti-cheat-analyst.md")
    verdicts = dict(pl.read_csv("accounts.csv").select("player", "verdict").iter_rows())
    assert list(verdicts.values())[:2] == ["bot", "bot"]
    assert all(name.startswith("cook+") for name in list(verdicts)[:2])
    assert list(verdicts.values()).count("not flagged") >= 4


def test_every_guide_is_followed_here():
    assert [guide.name for guide in GUIDES] == ["anti-cheat-analyst.md", "game-developer.md", "researcher.md"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("```sh\nplayalike inspect absent.csv\n```", "absent.csv"),
        ("```sh\nplayalike view absent.csv\n```", "absent.csv"),
        ("```sh\nunzip logs.zip\n```", "unzip"),
        ("```python\nassert 1 > 2, 'it ran'\n```", "it ran"),
        ("Open `clones/report.html`.", "files that the page names"),
    ],
)
def test_a_step_that_does_not_work_is_found(reader, text, said):
    with pytest.raises(AssertionError, match=said):
        reader.follow(text)

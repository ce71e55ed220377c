"""These tests use a playalike that is installed elsewhere, with no extras. `make check-install` runs them."""

import os
import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random

import pytest
from serving import until

ENVIRONMENT = os.environ.get("PLAYALIKE_INSTALLED_IN")
collect_ignore_glob = [] if ENVIRONMENT else ["test_*.py"]


@dataclass
class User:
    """Someone in a folder of their own, far from the checkout."""

    programs: Path
    folder: Path

    def run(self, command, status=0):
        done = self._finished("playalike", *command.split())
        assert done.returncode == status, done.stderr
        return done

    def python(self, script):
        done = self._finished("python", "-I", "-c", script)
        assert done.returncode == 0, done.stderr
        return done.stdout

    @contextmanager
    def serving(self, command):
        """Gives the address that the command prints."""
        log = self.folder / f"{command.split()[0]}.log"
        with log.open("w") as errors:
            arguments = [self.programs / "playalike", *command.split(), "--port", "0"]
            server = subprocess.Popen(arguments, cwd=self.folder, stderr=errors)
        try:
            address = re.compile(r"http://127\.0\.0\.1:\d+/")
            started = until(lambda: server.poll() is not None or address.search(log.read_text()))
            assert started is not True, log.read_text()
            yield started[0]
        finally:
            server.terminate()
            server.wait()
        assert "Traceback" not in log.read_text(), log.read_text()

    def _finished(self, program, *arguments):
        command = [self.programs / program, *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True)


def write_log(path, players, slips):
    """Those whose names end in an even digit go right on green, and the others left. All wait on red."""
    dice, lines = Random(0), ["match,tick,name,light,gap,move"]
    for player in players:
        for tick in range(240):
            light = dice.choice(["red", "green"])
            move = "wait" if light == "red" else ["right", "left"][int(player[-1]) % 2]
            move = dice.choice(["left", "right", "wait"]) if dice.random() < slips else move
            lines.append(f"{player}-{tick // 120},{tick % 120},{player},{light},{dice.random():.2f},{move}")
    path.write_text("\n".join(lines))


@pytest.fixture(scope="session")
def user(tmp_path_factory):
    folder = tmp_path_factory.mktemp("user")
    write_log(folder / "people.csv", [f"player{number}" for number in range(8)], slips=0.3)
    write_log(folder / "bots.csv", [f"bot{number}" for number in range(8)], slips=0)
    columns = {"episode": "match", "step": "tick", "player": "name", "action": "move", "observe": "light,gap"}
    (folder / "map.toml").write_text("".join(f'{key} = "{value}"\n' for key, value in columns.items()))
    return User(Path(ENVIRONMENT) / "bin", folder)


@pytest.fixture(scope="session")
def clones(user):
    user.run("clone people.csv --map map.toml -o clones")
    return user.folder / "clones"


@pytest.fixture
def tab(browser):
    """The test fails on any error that it logs, any request that fails, and any that leaves this machine."""
    page, trouble = browser.new_page(), []
    page.set_default_timeout(60_000)
    own = re.compile(r"(blob:)?http://127\.0\.0\.1:|file:|blob:null")
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("request", lambda request: own.match(request.url) or trouble.append(request.url))
    page.on("response", lambda response: response.status < 400 or trouble.append(response.url))
    # Leaving a page aborts whatever it was still asking for.
    page.on("requestfailed", lambda request: "ABORTED" in request.failure or trouble.append(request.url))
    yield page
    page.close()
    assert trouble == []

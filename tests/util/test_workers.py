"""The same results here, in two processes and on a real Dask cluster, all on loopback."""

import json
import os
import pickle
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl
import psutil
import pytest
import walking_game
from polars.testing import assert_frame_equal
from scripted import cycling, mixed, read, sticky

import playalike
from playalike import InputError, workers
from playalike._util import executors
from playalike._util.parallel import parallel_map
from playalike._util.serialization import serialize
from playalike.core.errors import Note, tell
from playalike.judge import shards
from playalike.sim import recording
from playalike.sim.registry import find_game

LOOPBACK = "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"
PATIENCE = 120
OWN_GAME = '''
import os, pathlib, time
from beside import BareWalk

class Held(BareWalk):
    """While a file is there, it stops in its first step and says in which process."""

    def step(self, state, actions):
        while (hold := pathlib.Path(__file__).with_name("hold")).exists():
            hold.with_name(f"{os.getpid()}.pid").touch()
            time.sleep(0.05)
        return super().step(state, actions)
'''


def eventually(find):
    deadline = time.monotonic() + PATIENCE
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


class Cluster:
    """Its processes can import nothing of the tests'."""

    def __init__(self, folder):
        self.folder, self.processes, self.address = folder, [], None

    def start(self):
        file = self.folder / "scheduler.json"

        def address():
            with suppress(OSError, ValueError):
                return json.loads(file.read_bytes())["address"]

        self._run("scheduler", "--port", "0", "--scheduler-file", file)
        self.address = eventually(address)
        self.fill()

    def fill(self):
        from distributed import Client

        for _ in range(3 - len(self.running)):
            self._run(
                "worker", self.address, "--nthreads", "1", "--no-nanny", "--local-directory", self.folder
            )
        with Client(self.address, timeout=PATIENCE, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=PATIENCE)

    @property
    def running(self):
        return [process for process in self.processes if process.poll() is None]

    def _run(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        self.processes.append(subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    made = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        made.start()
        yield made
    finally:
        for process in made.processes:
            process.kill()
            process.wait()


@pytest.fixture(params=["jobs", "cluster"])
def shared(request):
    """A block in which work is shared out."""
    if request.param == "jobs":
        return workers(2)
    return workers(cluster=request.getfixturevalue("cluster").address)


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(recording, "STEPS_AT_ONCE", 200)
    monkeypatch.setattr(shards, "ROWS_IN_A_PART", 1000)
    monkeypatch.setattr(shards, "DECISIONS_IN_A_SHARD", 1000)


@pytest.fixture
def own_game(tmp_path):
    shutil.copy(walking_game.__file__, tmp_path / "beside.py")
    (tmp_path / "game.py").write_text(OWN_GAME)
    return tmp_path / "game.py"


def held_in(folder):
    """The processes that are in the middle of a match, once there are two."""
    return eventually(lambda: len(ids := [int(file.stem) for file in folder.glob("*.pid")]) == 2 and ids)


def walked(game):
    return playalike.play(game, ["random"] * 2, episodes=12, seed=3).digest()


def test_nothing_listens_beyond_loopback(cluster):
    with workers(cluster=cluster.address):
        ids = [os.getpid(), *(process.pid for process in cluster.running)]
        links = [link for pid in ids for link in psutil.Process(pid).net_connections()]
    assert sum(link.status == psutil.CONN_LISTEN for link in links) >= 3
    assert {link.laddr.ip for link in links} == {"127.0.0.1"}


def test_matches_are_the_same(shared, small_pieces, own_game, caplog):
    def played():
        rps = playalike.play("rps", ["random+slips", "prev_move_positive"], episodes=9, steps=50, seed=1)
        poles = playalike.play("CartPole-v1", ["random"], episodes=12, steps=40)
        return rps.digest(), poles.digest(), walked(str(own_game))

    with shared:
        there = played()
    assert there == played()
    assert caplog.messages == []


def test_folds_and_scores_are_the_same(cluster, small_pieces):
    log = mixed(people=15, bots=[cycling] * 5 + [sticky] * 5, steps=64)
    plays = read(log.with_columns((pl.col("player") < "b5").alias("setup.ai")))

    def found():
        detector = playalike.train_detector(plays, bot_kind="ai")
        scores = detector.score(plays)
        return detector.training, scores.seats.to_dicts(), scores.accounts.to_dicts()

    here = found()
    assert len(here[0]["unseen_kinds"]) == 2
    with workers(cluster=cluster.address):
        assert found() == here


def test_reading_and_cloning_are_the_same(cluster, monkeypatch, tmp_path):
    monkeypatch.setattr("playalike.io.loading.sheets._MOST_FILES", 2)
    for (player,), rows in (
        mixed(people=6, bots=[cycling], steps=60).partition_by("player", as_dict=True).items()
    ):
        rows.write_csv(tmp_path / f"{player}.csv")

    def found():
        clones = playalike.clone(plays := playalike.read(tmp_path), settings={"effort": 0.1})
        return plays.digest(), {name: values.tobytes() for name, values in clones.model.tensors.items()}

    with workers(cluster=cluster.address):
        there = found()
    assert there == found()


def test_the_loop_is_the_same(cluster, monkeypatch, tmp_path):
    # As if always fooled, so that the second round has two detectors to share out.
    monkeypatch.setattr("playalike.tuning.loop.improving.FOOLED", 2)
    monkeypatch.setattr("playalike.tuning.loop.search.MOST_MATCHES", 4)
    monkeypatch.setattr(recording, "STEPS_AT_ONCE", 1200)
    plays = playalike.play("rps", ["random"] * 2, episodes=14, steps=50)
    table = plays.table.with_columns(player=pl.format("{}/{}", "episode", "seat"), kind=pl.lit("simulated"))
    people = replace(plays, table=table)
    given = {"agent": "prev_move_positive", "rounds": 2, "generations": 1, "limits": ["tired"]}
    with workers(cluster=cluster.address):
        there = playalike.improve(people, tmp_path / "there", **given)
    assert there == playalike.improve(people, str(tmp_path / "here"), **given)


def test_a_match_outlives_the_worker_that_was_playing_it(cluster, small_pieces, own_game):
    game, hold = find_game(str(own_game)), own_game.with_name("hold")
    here = walked(game)
    hold.touch()

    def kill_one():
        try:
            busy = held_in(hold.parent)
            victim = next(process for process in cluster.running if process.pid in busy)
            victim.kill()
            victim.wait()
        finally:
            hold.unlink()

    with ThreadPoolExecutor(1) as other, workers(cluster=cluster.address):
        killed = other.submit(kill_one)
        assert walked(game) == here
    killed.result()
    assert len(cluster.running) == 2
    cluster.fill()


def test_warnings_and_errors_come_back(shared, caplog):
    def work(piece):
        if piece == 3:
            raise InputError("The fourth is wrong. Mend it.")
        if piece == "absent":
            import absent_module_of_the_users  # noqa: F401
        tell([Note("doubt", f"Doubt about {piece}.")])
        return os.getpid()

    with shared:
        assert os.getpid() not in list(parallel_map(work, range(3)))
        assert caplog.messages == [f"Doubt about {piece}." for piece in range(3)]
        with pytest.raises(InputError) as raised:
            list(parallel_map(work, range(9)))
        assert str(raised.value) == "The fourth is wrong. Mend it."
        with pytest.raises(InputError, match='A worker lacks the module "absent_module_of_the_users"'):
            list(parallel_map(work, ["absent", 0]))


def test_a_large_table_travels_small_and_arrives_whole():
    few = pl.DataFrame(
        {
            "player": ["Zoë, who has a long name", None, ""],
            "obs.speed": pl.Series([np.nan, None, 0.1], dtype=pl.Float32),
            "legal.move": [["left"], [], None],
            "event_log": [[{"kind": "hit", "amount": 1.5}], None, []],
            "zone": pl.Series(["gate", "yard", None], dtype=pl.Enum(["yard", "gate"])),
            "blank": [None] * 3,
        }
    )
    table = few[np.arange(90_000) % 3]
    parcel = serialize({"table": table})
    assert len(parcel) < len(pickle.dumps(table)) / 3
    assert_frame_equal(pickle.loads(parcel)["table"], table, check_exact=True)


def test_a_game_that_cannot_travel_is_played_here(small_pieces, caplog):
    game = walking_game.Walk()
    here, game.window = walked(game), threading.Lock()
    with workers(2):
        assert walked(game) == here
    [warning] = caplog.messages
    assert "cannot be sent to the workers" in warning


def test_a_local_worker_that_dies_is_reported():
    with workers(2), pytest.raises(InputError, match="Try fewer --jobs"):
        list(parallel_map(os._exit, [1, 1]))


def test_a_process_whose_job_failed_with_pieces_waiting_still_ends():
    program = """
import contextlib, playalike, time
from playalike._util.parallel import parallel_map
with playalike.workers(2):
    for _ in range(5):
        with contextlib.suppress(ValueError):
            list(parallel_map(time.sleep, map(int, "9999?")))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=PATIENCE)
    assert (done.returncode, done.stderr) == (0, "")


def test_no_scheduler_gets_a_clear_message(cli, monkeypatch, tmp_path):
    monkeypatch.setattr(executors, "SECONDS_TO_CONNECT", 0.5)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        run = cli("demo", "-o", tmp_path, "--cluster", address)
    assert run.status == 2
    assert f"No Dask scheduler answers at {address}." in run.err


@pytest.mark.skipif(os.name != "posix", reason="It sends signals to a group of processes.")
@pytest.mark.parametrize("how", ["ctrl-c", "kill"])
def test_no_process_is_left_behind(own_game, how):
    own_game.with_name("hold").touch()
    options = ["--agent", "random"] * 2 + [
        "--episodes",
        "2",
        "--steps",
        "200000",
        "--jobs",
        "2",
        "-o",
        "log.csv",
    ]
    command = [sys.executable, "-m", "playalike", "play", own_game, *options]
    with subprocess.Popen(
        command,
        cwd=own_game.parent,
        env=os.environ | {"TMPDIR": str(own_game.parent)},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # Tests that run in the background inherit a deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as parent:
        try:
            busy, children = held_in(own_game.parent), psutil.Process(parent.pid).children(recursive=True)
            assert set(busy) <= {child.pid for child in children}
            os.killpg(parent.pid, signal.SIGINT) if how == "ctrl-c" else parent.kill()
            assert "Traceback" not in parent.communicate(timeout=PATIENCE)[1]
            eventually(lambda: not any(map(is_alive, children)))
        finally:
            with suppress(ProcessLookupError):
                os.killpg(parent.pid, signal.SIGKILL)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False

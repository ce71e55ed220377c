"""`playalike serve` in a process of its own, and a game that talks to it."""

import json
import multiprocessing
import os
import random
import ssl
import subprocess
import sys
import time
from contextlib import contextmanager
from unittest.mock import patch

import httpx
from websockets.sync.client import connect

import playalike.cli
from playalike.live.manager import MatchManager
from playalike.live.takeover import jobs

MOVES = ["left", "right", "wait"]
NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
"""Left to itself, each client would first load every root certificate."""
# The other tests fill every core, and would starve each learner that a test waits for.
jobs.Worker.starts_idle, jobs.NICENESS = False, 0
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *("playalike.cli", "playalike.api.seating", "playalike.live.service.running"),
        *("httpx", "numba", "pytest", "websockets.sync.client"),
    ]
)


def start_command(arguments, log, is_fresh=False, constants=None):
    """Unless it `is_fresh`, it is forked from a process that has made the imports and done nothing else."""
    arguments = list(map(str, arguments))
    with log.open("w") as file:
        if is_fresh:
            return subprocess.Popen([sys.executable, "-m", "playalike", *arguments], stderr=file)
    process = _Forked(target=_run_command, args=(arguments, log, dict(os.environ), constants or {}))
    process.start()
    return process


class _Forked(_FORKS.Process):
    """With the methods of a `Popen`."""

    def poll(self):
        return self.exitcode

    def send_signal(self, number):
        os.kill(self.pid, number)

    def wait(self, seconds=None):
        self.join(seconds)
        return self.exitcode


def _run_command(arguments, log, environment, constants):
    with log.open("w") as file:
        os.dup2(file.fileno(), 2)
    os.environ.clear()
    os.environ.update(environment)
    for name, value in constants.items():
        patch(name, value).start()
    sys.argv = ["playalike", *arguments]
    playalike.cli.main()


@contextmanager
def managing(folder, **options):
    """A manager whose store nobody reads afterwards, so it closes without filing what is left."""
    manager = MatchManager(folder, **options)
    try:
        yield manager
    finally:
        with patch("playalike.live.manager.FILING_SECONDS", 0):
            manager.close()


class Service:
    def __init__(self, store, *options, port=0, **starting):
        self.store, self.log = store, store.with_suffix(".log")
        command = ["serve", "--store", store, "--port", port, *options]
        self.process = start_command(command, self.log, **starting)
        started = until(lambda: self.process.poll() is not None or self.events("listening"))
        assert started is not True, self.log.read_text()
        self.address = started[0]["address"].rstrip("/")
        self.http = httpx.Client(base_url=self.address, trust_env=False, timeout=60, verify=NO_TLS)
        self.port = self.http.base_url.port

    def events(self, event):
        lines = (json.loads(line) for line in self.log.read_text().split("\n")[:-1] if line.startswith("{"))
        return [line for line in lines if line["event"] == event]

    @contextmanager
    def line(self, **options):
        with connect(
            f"{self.address.replace('http', 'ws')}/v1/matches", proxy=None, max_size=None, **options
        ) as socket:

            def ask(message):
                socket.send(message if isinstance(message, str | bytes) else json.dumps(message))
                return json.loads(socket.recv(60))

            ask.socket = socket
            yield ask

    def settle(self):
        until(lambda: self.http.get("/v1/status").json()["jobs"] == 0)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.http.close()


def until(found, seconds=240):
    end = time.monotonic() + seconds
    while not (result := found()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.02)
    return result


def opening(match="m", players=("ana", "bo"), game="lights", **more):
    return {"type": "open", "match": match, "game": game, "players": list(players), **more}


def tick(step, seats, match="m", **more):
    return {"type": "tick", "match": match, "step": step, "seats": seats, **more}


def seen(step):
    return {"light": random.Random(step).choice(["red", "green"]), "pos": [step % 7, 0.5]}


def habit(seat, step):
    """The first seat goes right on green and the second goes left. Both wait on red."""
    return {"move": "wait" if seen(step)["light"] == "red" else MOVES[1 - seat]}


def played(step, absent=()):
    return [
        {"observation": seen(step)} | ({} if seat in absent else {"action": habit(seat, step)})
        for seat in (0, 1)
    ]

"""`playalike serve` in a process of its own, and a game that talks to it."""

import json
import random
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
from websockets.sync.client import connect

MOVES = ["left", "right", "wait"]


class Service:
    def __init__(self, store, *options, port=0):
        self.store, self.log = store, store.with_suffix(".log")
        command = [sys.executable, "-m", "playalike", "serve", "--store", store, "--port", port, *options]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(list(map(str, command)), stderr=log)
        started = until(lambda: self.process.poll() is not None or self.events("listening"))
        assert started is not True, self.log.read_text()
        self.address = started[0]["address"].rstrip("/")
        self.http = httpx.Client(base_url=self.address, trust_env=False, timeout=60)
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

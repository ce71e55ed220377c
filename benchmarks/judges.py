"""Many judges answer at once, and the study's server is killed while they do."""

import asyncio
import re
import secrets
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

import httpx
import numpy as np
import polars as pl

import playalike
from benchmarks.common import Table

JUDGES, TRIALS, KILLS = 200, 9, 3
THINKING_SECONDS = (1.0, 3.0)
COMMAND = [sys.executable, "-m", "playalike", "study"]


class Server:
    def __init__(self, folder: Path, port: int = 0) -> None:
        log = folder.with_suffix(".log")
        with log.open("w") as file:
            self.process = subprocess.Popen([*COMMAND, "serve", folder, "--port", str(port)], stderr=file)
        while not (link := re.search(r"judges: (\S+:(\d+)/)\n", log.read_text())):
            if self.process.poll() is not None:
                raise RuntimeError(log.read_text())
            time.sleep(0.02)
        self.address, self.port = link[1], int(link[2])

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Crowd:
    """Each gives every reason in words of its own, so that it can be looked for afterwards."""

    def __init__(self, address: str) -> None:
        self._address = address
        self.acknowledged: list[str] = []
        self.delays: list[float] = []
        self.cut_off = self.set_back = 0

    async def judge(self, number: int) -> None:
        dice, headers = Random(number), {"authorization": f"Bearer {secrets.token_hex(16)}"}
        options = {"base_url": self._address, "trust_env": False, "verify": False, "timeout": 60}
        async with httpx.AsyncClient(headers=headers, **options) as http:
            state = (await self._sent(http, "GET", "api/state")).json()
            while (page := state["page"])["kind"] != "end":
                for place in range(len(page["clips"])):
                    await self._sent(http, "GET", f"api/clips/{state['number']}/{place}")
                await asyncio.sleep(dice.uniform(*THINKING_SECONDS))
                reason = f"judge {number}, page {state['number']}"
                values = {q["name"]: _answer(q, reason, dice) for q in page["questions"]}
                answer = {"number": state["number"], "values": values}
                state = (await self._sent(http, "POST", "api/answer", answer)).json()
                # A judge who was sent back would answer again, and so hide a loss.
                self.set_back += state["number"] != answer["number"] + 1
                if page["kind"] == "pairwise" and not page["is_practice"]:
                    self.acknowledged.append(reason)

    async def _sent(
        self, http: httpx.AsyncClient, method: str, path: str, body: object = None
    ) -> httpx.Response:
        """As the page does, it tries until it is answered."""
        while True:
            began = time.perf_counter()
            with suppress(httpx.ConnectError):
                try:
                    reply = (await http.request(method, path, json=body)).raise_for_status()
                except (httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError):
                    self.cut_off += body is not None
                else:
                    self.delays += [time.perf_counter() - began] * (body is not None)
                    return reply
            await asyncio.sleep(0.5)


def _answer(question: dict, reason: str, dice: Random) -> object:
    if question["options"]:
        return question["options"][0] if question["name"] == "consent" else dice.choice(question["options"])
    return question["points"] or (question["range"] or [reason])[0]


async def _studied(folder: Path) -> Crowd:
    server = Server(folder)
    try:
        crowd = Crowd(server.address)
        everyone = asyncio.gather(*map(crowd.judge, range(JUDGES)))
        for kill in range(1, KILLS + 1):
            while len(crowd.acknowledged) < JUDGES * TRIALS * kill / (KILLS + 1) and not everyone.done():
                await asyncio.sleep(0.01)
            server.kill()
            server = await asyncio.to_thread(Server, folder, server.port)
        await everyone
        return crowd
    finally:
        server.kill()


def run() -> Table:
    with tempfile.TemporaryDirectory() as scratch:
        folder, logs = Path(scratch) / "study", []
        for agent in ("simulated", "state-machine", "random"):
            playalike.write(playalike.play("boxing", [agent] * 2), log := Path(scratch) / f"{agent}.parquet")
            logs.append(f"{agent}={log}")
        subprocess.run([*COMMAND, "new", folder, *logs], check=True, capture_output=True)
        crowd = asyncio.run(_studied(folder))
        subprocess.run([*COMMAND, "export", folder], check=True, capture_output=True)
        stored = Counter(pl.read_csv(folder / "results" / "answers.csv")["reason"])
    lost = sum(reason not in stored for reason in crowd.acknowledged) + crowd.set_back
    doubled = stored.total() - len(stored)
    table = Table(
        (
            "judges",
            "kills",
            "answers acknowledged",
            "cut off",
            "lost",
            "doubled",
            "median ms",
            "99% within, ms",
        )
    )
    delays = (f"{1000 * np.quantile(crowd.delays, share):.0f}" for share in (0.5, 0.99))
    table.add(JUDGES, KILLS, f"{len(crowd.acknowledged):,}", crowd.cut_off, lost, doubled, *delays)
    table.require(len(crowd.acknowledged) == JUDGES * TRIALS, "every judge finishes")
    table.require(not lost and not doubled, "no acknowledged answer is lost or doubled")
    return table

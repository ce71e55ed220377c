"""Small studies, their server, and a judge who needs no browser."""

import gzip
import json
import re
import secrets
from contextlib import ExitStack
from functools import cached_property

import httpx
from serving import NO_TLS, start_command, until

from playalike.api.studies import running
from playalike.studies.clips.catalogue import write_catalogue
from playalike.studies.clips.clip import FILM, FOLDER, Clip
from playalike.studies.plan import FILE
from playalike.studies.study import Study
from playalike.studies.template import render_template
from playalike.web.serving import serving

TOKEN = "a-token-for-the-owner"
PLAYERS = {"ana": "people", "bo": "people", "cy": "people", "graph": "graph", "stock": "stock"}


def made_study(folder, design, play=None, changes=()):
    """With very short films. `changes` are pairs of a pattern in its file, and what replaces it."""
    (folder / FOLDER).mkdir(parents=True)
    clips = []
    for player, condition in {} if play else PLAYERS.items():
        for number in range(6):
            name = f"{len(clips):02}{FILM}"
            disc = [["disc", 1 + len(clips) % 8, 1 + len(clips) // 8, 0.5, "#f0b545"]]
            film = {
                "format": 1,
                "step_seconds": 0.01,
                "frames": [{"width": 9, "height": 5, "groups": [[None, disc]]}] * 2,
            }
            (folder / FOLDER / name).write_bytes(gzip.compress(json.dumps(film).encode(), 0, mtime=0))
            kind = "simulated" if condition == "people" else "bot"
            clips.append(Clip(name, condition, player, kind, f"{player}-{number}"))
    if clips:
        write_catalogue(folder, clips)
    play = play and {"length": 100, "has_many_rounds": False, "opponents": {}} | play
    text = render_template(design, 0, len(play["opponents"]) if play else 3, play, interview=False)
    for pattern, replacement in changes:
        text, count = re.subn(pattern, replacement, text, count=1, flags=re.MULTILINE)
        assert count, pattern
    (folder / FILE).write_text(text, "utf-8")
    return folder


class Served:
    """On a thread of this process, which saves the seconds that a new one takes to start."""

    def __init__(self, folder, is_preview=False, origins=()):
        self.folder, self._stack = folder, ExitStack()
        app = self._stack.enter_context(running(Study.open(folder), TOKEN, list(origins), is_preview))
        self.address = self._stack.enter_context(serving(app)).removesuffix("/")

    @cached_property
    def owner(self):
        return self.client(TOKEN)

    def client(self, key, **params):
        headers = {"authorization": f"Bearer {key}"}
        return httpx.Client(
            base_url=self.address, headers=headers, params=params, trust_env=False, timeout=60, verify=NO_TLS
        )

    def judge(self, **params):
        """With an id of their own, where the study needs one."""
        if Study.open(self.folder).plan.prolific.is_used:
            params.setdefault("PROLIFIC_PID", secrets.token_hex(12))
        return Judge(self.client(secrets.token_hex(16), **params))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stack.close()


class ServedApart(Served):
    """By `playalike study serve`, in a process that is killed at the end."""

    def __init__(self, folder, *options, port=0, **starting):
        self.folder, log = folder, folder.with_suffix(".log")
        command = ["study", "serve", folder, "--port", port, "--token", TOKEN, *options]
        self.process = start_command(command, log, **starting)
        link = re.compile(r"Your results: (\S+)/results")
        started = until(lambda: self.process.poll() is not None or link.search(log.read_text()))
        assert started is not True, log.read_text()
        self.address = started[1]

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()


class Judge:
    def __init__(self, http):
        self.http = http

    @property
    def state(self):
        return self.http.get("/api/state").raise_for_status().json()

    def send(self, number, values):
        return self.http.post("/api/answer", json={"number": number, "values": values})

    def answer(self, **values):
        state = self.state
        return self.send(state["number"], first_answers(state["page"]) | values).raise_for_status().json()

    def go_to(self, *kinds):
        state = self.state
        while state["page"]["kind"] not in kinds:
            state = self.answer()
        return state


def first_answers(page):
    """Valid answers to a page as a browser is shown it, which pass any attention check."""
    values = {}
    for question in page["questions"]:
        options, asked_for = question["options"], re.search(r'choose "(.*)"', question["text"])
        usual = options[0] if options else question["points"] or (question["range"] or ["Because."])[0]
        values[question["name"]] = asked_for[1] if asked_for else usual
    for place, name in enumerate((page["evenly"] or {}).get("questions", ())):
        options = next(question["options"] for question in page["questions"] if question["name"] == name)
        values[name] = options[place % len(options)]
    return values

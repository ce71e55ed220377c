"""All that one person does at a game's page: the tutorial, matches, and cloning themselves."""

import logging
import threading
from collections.abc import Iterator
from concurrent.futures import wait
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from playalike.core.agent import Player
from playalike.core.controller import Aim
from playalike.core.errors import InputError
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.io.recorder import Recording
from playalike.live.browser import UNTIMED_SECONDS
from playalike.live.hands import Hands
from playalike.live.solo.cloning import CloneProcess, has_played
from playalike.live.solo.hosted import Absent, Hosted
from playalike.live.solo.jobs import Job
from playalike.live.solo.tutorial import PRAISE_SECONDS, Tutorial
from playalike.sim.match import Match

Scene = Literal["lobby", "tutorial", "match", "paused", "result", "preparing", "cloning", "finished"]
_log = logging.getLogger("playalike.live")
SAVE_SECONDS = 0.4
REHEARSAL_SECONDS = 0.5
"""The page opens after so long, even if the other seats are not ready."""


class Sitting:
    """It keeps no clock and knows no browser: it is told of each command and each step."""

    def __init__(
        self, game: Game, matches: Iterator[Match], seat: int, recording: Recording, most: int | None
    ) -> None:
        self.game, self.hands = game, Hands(game)
        self.step_seconds = game.tick_seconds or UNTIMED_SECONDS
        self.scene: Scene = "lobby"
        self.finished = threading.Event()
        self._matches, self._seat, self._recording, self._most = matches, seat, recording, most
        self._next, self._played, self._trouble = next(matches), 0, ""
        self._clone: Player | None = None
        self._faces_clone = self._is_taught = False
        self._tutorial = Tutorial(())
        self._name = self._next.players[seat].name
        self._has_played = has_played(self._name, recording.companions())
        self._training: tuple[CloneProcess, Job[Player]] | None = None
        self._scene_before: Scene = "lobby"
        self._enter("lobby")
        self.rehearsal = Job(partial(self._rehearse, self._next))
        if wait([self.rehearsal.future], REHEARSAL_SECONDS).done:
            self.rehearsal.future.result()

    def obey(self, command: str) -> None:
        """A command that does not fit the scene is ignored: it may have crossed with a change of scene."""
        match self.scene, command:
            case "lobby" | "result", "tutorial" if self.hands.controller.lessons:
                self._tutorial, self._is_taught = Tutorial(self.hands.controller.lessons), True
                self._practise()
            case "tutorial", "skip":
                self._tutorial.skip()
                self._leave_tutorial_if_over()
            case "tutorial", "pause":
                self._enter("lobby")
            case "lobby" | "result", "play" | "fight" if not self._is_spent:
                self._faces_clone = command == "fight" and self._clone is not None
                self._wait_in("preparing")
            case "match", "pause":
                self._enter("paused")
            case "paused", "resume":
                self._enter("match")
            case "paused", "stop":
                self._enter("result")
            case "lobby" | "result", "clone" if self._can_clone:
                training = CloneProcess(self._name, self._recording.companions(), self.clones_folder)
                self._training = training, Job(partial(self._train, training))
                self._wait_in("cloning")
            case "preparing" | "cloning", "cancel":
                self._stop_training()
                self._enter(self._scene_before)
            case "lobby" | "result", "finish":
                self._finish()

    def press(self, label: str) -> None:
        if self.scene in ("tutorial", "match"):
            self.hands.press(label)
            self._tutorial.pressed(label)

    @property
    def is_running(self) -> bool:
        """Whether a step is to come without anything more from the person."""
        if self.scene not in ("tutorial", "match"):
            return False
        self.hands.keep_only(self.allowed)
        return not self.is_waiting or self.hands.has_decided

    @property
    def is_waiting(self) -> bool:
        """Whether the game has no clock, and it is the person's turn."""
        return self.game.tick_seconds is None and self.hosted.awaits_person

    @property
    def allowed(self) -> list[str]:
        return self.hands.allowed(self.hosted.mask) if self.hosted.awaits_person else []

    def step(self) -> list[str]:
        """Gives the kinds of event that it made."""
        hosted, kinds = self.hosted, self.game.event_kinds
        self._has_played |= self.scene == "match" and hosted.awaits_person
        events = hosted.step(self.hands.action(hosted.state[0], self._seat) if hosted.awaits_person else None)
        if self.scene == "tutorial":
            own = [kinds[kind] for kind in events["kind"][events["seat"] == self._seat]]
            self._tutorial.stepped(own, self.game.tick_seconds or PRAISE_SECONDS)
            if hosted.is_over:
                self._practise()
            self._leave_tutorial_if_over()
        elif hosted.is_over:
            self._enter("result")
        elif self.is_waiting or hosted.unsaved * self.step_seconds >= SAVE_SECONDS:
            self._save()
        return [kinds[kind] for kind in events["kind"]]

    @property
    def is_busy(self) -> bool:
        """Whether the person is waiting for a job, so that `poll` should be called now and then."""
        return self._awaited is not None

    def poll(self) -> None:
        """Start the match, if the job that it waits for is over."""
        if (job := self._awaited) is None or not job.future.done():
            return
        is_cloning, self._training = self.scene == "cloning", None
        try:
            result = job.future.result()
        except Exception as error:
            if not isinstance(error, InputError):
                _log.exception("A job failed.")
            self._enter(self._scene_before)
            self._trouble = f"No clone could be made. {error}" if is_cloning else str(error)
            return
        if is_cloning:
            self._clone, self._faces_clone = result, True
        self._start()
        if is_cloning:
            self._enter("paused")

    @property
    def out(self) -> Path:
        return self._recording.path

    @property
    def clones_folder(self) -> Path:
        named = self._recording.named
        named = named if named.name not in ("", "..") else named.resolve() / "me"
        return named.with_name(f"{named.name.partition('.')[0]}-{self._recording.prefix}clones")

    def describe(self) -> dict[str, Any]:
        """What the page needs to know of the scene."""
        scene: dict[str, Any] = {"scene": self.scene, "trouble": self._trouble, "names": self.hosted.names}
        if job := self._awaited:
            return scene | {"began": job.began, "stage": self._training[0].stage if self._training else ""}
        if self.scene in ("tutorial", "match"):
            return scene | (
                {"lesson": self._tutorial.describe(self.allowed)} if self.scene == "tutorial" else {}
            )
        scene |= {
            "played": self._played,
            "is_fresh": not self.hosted.turn.step,
            "can_play": not self._is_spent,
        }
        scene |= {
            "can_clone": self._can_clone,
            "has_clone": bool(self._clone),
            "faces_clone": self._faces_clone,
        }
        scene["is_taught"] = self._is_taught
        scene["rivals"] = [
            player.name for seat, player in enumerate(self._next.players) if seat != self._seat
        ]
        return scene | ({"result": self.hosted.result()} if self.scene == "result" else {})

    def close(self) -> Plays | None:
        self._stop_training()
        if self.scene == "match":
            self._enter("paused")
        return self._recording.close()

    @property
    def _is_spent(self) -> bool:
        return self._played == self._most

    @property
    def _can_clone(self) -> bool:
        return len(self.game.spec.seats) > 1 and not self._is_spent and self._has_played

    @property
    def _awaited(self) -> Job[Any] | None:
        if self.scene == "cloning" and self._training:
            return self._training[1]
        return self.rehearsal if self.scene == "preparing" else None

    def _wait_in(self, scene: Scene) -> None:
        self._scene_before = self.scene
        self._enter(scene)
        self.poll()

    def _train(self, training: CloneProcess) -> Player:
        self._rehearse(self._with_others(self._next, clone := training.wait()))
        return clone

    def _stop_training(self) -> None:
        if self._training:
            self._training[0].stop()
        self._training = None

    def _start(self) -> None:
        match, self._next = self._next, next(self._matches)
        if self._faces_clone and self._clone:
            match = self._with_others(match, self._clone)
        self.hosted = Hosted(self.game, match, self._seat)
        self._played += 1
        self._enter("match")

    def _with_others(self, match: Match, other: Player) -> Match:
        return replace(match, players=[p if s == self._seat else other for s, p in enumerate(match.players)])

    def _practise(self) -> None:
        dummy = Player("dummy", Absent(self.game.spec))
        self.hosted = Hosted(
            self.game, replace(self._with_others(self._next, dummy), length=None), self._seat
        )
        self.scene = "tutorial"

    def _leave_tutorial_if_over(self) -> None:
        if self._tutorial.is_over:
            self._enter("lobby")

    def _rehearse(self, match: Match) -> None:
        """Whatever has to be compiled or loaded is, before a person is kept waiting in a match."""
        hosted, hands = Hosted(self.game, match, self._seat), Hands(self.game)
        picture = self.game.picture_for(hosted.state[0], self._seat)
        hands.aim = Aim(picture.width / 2, picture.height / 2, is_place=True)
        action = hands.action(hosted.state[0], self._seat)
        hosted.step(action if self.game.tick_seconds else None)
        # Where seats take turns, the others may not have had theirs.
        if not hosted.is_over and not hosted.awaits_person:
            hosted.step(None)
        hosted.news()

    def _enter(self, scene: Scene) -> None:
        was, self.scene, self._trouble = self.scene, scene, ""
        self.hands.let_go()
        if was == "match":
            self._save()
        if scene == "lobby":
            # Only its picture is wanted, and the other seats may not be ready.
            still = [replace(player, policy=Absent(self.game.spec)) for player in self._next.players]
            self.hosted = Hosted(self.game, replace(self._next, players=still), self._seat)

    def _finish(self) -> None:
        try:
            self._recording.journal.close()
            self._enter("finished")
        except InputError as error:
            self._trouble = f"{error} Put that right, and finish again."

    def _save(self) -> None:
        try:
            if self.hosted.unsaved:
                self._recording.journal.write(self.hosted.news().write_ndjson().encode())
        except InputError as error:
            self.scene = "paused" if self.scene == "match" else self.scene
            self._trouble = f"{error} Your play is held in memory, and is saved once that is put right."

"""The trainer's side of Godot RL Agents, protocol 0.7: JSON over TCP, and all agents act in every step."""

import json
import re
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Literal, TypeVar

import msgspec

from playalike.core.errors import InputError, Note, counted, tell
from playalike.live.training.godot_spaces import (
    ActionSpace,
    ActionWriter,
    ObservationReader,
    make_idle_action,
)
from playalike.live.training.layout import MisfitError
from playalike.live.training.roster import TrainingRoster, failing_run_on_error
from playalike.tuning.running.session import SeatStep, Session
from playalike.web.guard import LOOPBACK
from playalike.web.serving import listen

SPEEDUP, FRAMES_A_SECOND, RECORDERS_REPEAT = 8, 60, 1
LONGEST_MESSAGE = 256 * 1024**2
POLL_SECONDS = 0.1
"""Closing a socket does not wake its thread on every system, so threads look up this often."""
_LENGTH_BYTES = 4
_TEXT_OR_NOT_FINITE = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|-?\b(?:nan|inf)\b')


class _Description(msgspec.Struct):
    type: Literal["env_info"]
    n_agents: int
    action_space: list[ActionSpace] | ActionSpace
    """Older plugins send one for all agents."""


class _Reset(msgspec.Struct):
    type: Literal["reset"]
    obs: list[dict[str, Any]]


class _Step(msgspec.Struct):
    type: Literal["step"]
    obs: list[dict[str, Any]]
    reward: list[float | None]
    done: list[bool]


_Message = TypeVar("_Message", _Description, _Reset, _Step)


def describe_address(port: int) -> str:
    return f"{LOOPBACK}:{port}"


def list_arguments(session: Session, port: int, copy: int, words: Sequence[str]) -> list[str]:
    seconds = session.tick_seconds
    repeat = max(round(seconds * FRAMES_A_SECOND), 1) if seconds else RECORDERS_REPEAT
    values = {"port": port, "env_seed": session.draw_seed(), "speedup": SPEEDUP, "action_repeat": repeat}
    # The plugin reads no other form than --key=value.
    given = dict(word.lstrip("-").split("=", 1) for word in words[1:] if "=" in word)
    if given.get("port", str(port)) != str(port):
        raise InputError(f"The command has --port={given['port']}, but the port is {port}. Leave that out.")
    flags = [flag for flag in ("--headless", "--disable-render-loop") if flag not in words]
    return [f"--{key}={value}" for key, value in values.items() if key not in given] + flags


@contextmanager
def listening(session: Session, port: int) -> Iterator[int]:
    leaving, threads = threading.Event(), list[threading.Thread]()

    def accept() -> None:
        while not leaving.is_set():
            try:
                line = _Line(listener.accept()[0], leaving)
            except TimeoutError:
                continue
            except OSError:
                leaving.wait(POLL_SECONDS)
                continue
            threads.append(threading.Thread(target=_converse, args=[session, line], daemon=True))
            threads[-1].start()

    with listen(LOOPBACK, port) as listener:
        listener.settimeout(POLL_SECONDS)
        (acceptor := threading.Thread(target=accept, daemon=True)).start()
        try:
            yield listener.getsockname()[1]
        finally:
            leaving.set()
            acceptor.join()
            for thread in threads:
                thread.join()


class _Line:
    """One connection. It raises OSError when the game has gone, or the run is left."""

    def __init__(self, connection: socket.socket, leaving: threading.Event) -> None:
        self._socket, self.leaving = connection, leaving
        connection.settimeout(POLL_SECONDS)

    def send(self, message: dict[str, Any]) -> None:
        body = msgspec.json.encode(message)
        rest = memoryview(len(body).to_bytes(_LENGTH_BYTES, "little") + body)
        while rest:
            try:
                rest = rest[self._socket.send(rest) :]
            except TimeoutError:
                if self.leaving.is_set():
                    raise

    def receive(self, kind: type[_Message]) -> _Message:
        length = int.from_bytes(self._read(_LENGTH_BYTES), "little")
        try:
            if length > LONGEST_MESSAGE:
                raise ValueError(f"it claims more than the limit of {LONGEST_MESSAGE // 1024**2} MB")
            return msgspec.convert(_parse(self._read(length).decode()), kind, strict=False)
        except (ValueError, RecursionError, msgspec.ValidationError) as error:
            raise InputError(
                f"The game's message is not one of Godot RL Agents 0.7: {error}. Check --protocol."
            ) from None

    def close(self) -> None:
        with self._socket, suppress(OSError):
            self.send({"type": "close"})

    def _read(self, length: int) -> bytearray:
        content = bytearray()
        while len(content) < length:
            if self.leaving.is_set():
                raise ConnectionAbortedError
            with suppress(TimeoutError):
                if not (part := self._socket.recv(min(length - len(content), 2**20))):
                    raise ConnectionResetError
                content += part
        return content


def _parse(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except ValueError:
        # Godot writes nan and inf as bare words.
        return json.loads(_TEXT_OR_NOT_FINITE.sub(lambda found: found[1] or "null", text), strict=False)


def _converse(session: Session, line: _Line) -> None:
    roster, cause = TrainingRoster(session), ""
    with failing_run_on_error(session, "Godot"), suppress(OSError):
        line.send({"type": "handshake", "major_version": "0", "minor_version": "7"})
        line.send({"type": "env_info"})
        description = line.receive(_Description)
        # Until now it may have been anything that tried the port.
        cause = "The game hung up before tuning was done."
        _play(session, line, roster, description)
    roster.leave("" if line.leaving.is_set() else cause)
    line.close()


def _play(session: Session, line: _Line, roster: TrainingRoster, description: _Description) -> None:
    line.send({"type": "reset"})
    observations, count, spaces = line.receive(_Reset).obs, description.n_agents, description.action_space
    spaces = spaces if isinstance(spaces, list) else [spaces] * len(observations)
    _check_lengths(count, observations, spaces)
    reader, idle = ObservationReader(session.spec), list(map(make_idle_action, spaces))
    writers = _fit_agents(session, reader, observations, spaces)
    rewards, ends, is_first = list[float | None]([0.0] * count), [False] * count, True
    while True:
        session.wait_for_learner()
        actions = idle.copy()
        for agent, writer in writers.items():
            try:
                seat_step = SeatStep(reader.read(observations[agent]), reward=rewards[agent] or 0.0)
            except MisfitError as misfit:
                raise InputError(f"The Godot build's agent {agent} no longer fits: {misfit}.") from None
            if ends[agent]:
                roster.end_episode(agent, seat_step)
            # The recorder keeps no action beside "done", so an episode is a step longer here than in a log.
            if (action := roster.decide(agent, seat_step, spare_steps=int(ends[agent]))) is not None:
                actions[agent] = writer.write(action)
        if roster.is_finished:
            return
        line.send({"type": "action", "action": actions})
        step = line.receive(_Step)
        _check_lengths(count, step.obs, step.reward, step.done)
        # A reset clears neither of these, so the first step may have those of whatever went before.
        if not is_first:
            rewards, ends = step.reward, step.done
        observations, is_first = step.obs, False


def _check_lengths(count: int, *lists: Sequence[object]) -> None:
    if not count:
        raise InputError("The Godot build has no agents to train. Set their Control Mode to Training.")
    if wrong := [len(each) for each in lists if len(each) != count]:
        raise InputError(f"The Godot build has {counted(count, 'agent')}, but sent a list for {wrong[0]:,}.")


def _fit_agents(
    session: Session, reader: ObservationReader, observations: list[dict[str, Any]], spaces: list[ActionSpace]
) -> dict[int, ActionWriter]:
    writers, misfits = {}, []
    for agent, (observation, space) in enumerate(zip(observations, spaces, strict=True)):
        try:
            reader.read(observation)
            writers[agent] = ActionWriter(session.spec, space)
        except MisfitError as misfit:
            misfits.append(f"Agent {agent} does not fit: {misfit}.")
    if not writers:
        raise InputError(
            f"The clones can play no agent of the Godot build. {misfits[0]} Use the build that made the log."
        )
    if misfits:
        tell([Note("idle-agents", f"Zeros are sent to {counted(len(misfits), 'agent')}. {misfits[0]}")])
    return writers

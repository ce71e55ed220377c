"""The trainer's side of Unity ML-Agents, protocol 1.5: a gRPC call brings states and takes back actions."""

import struct
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import pairwise
from typing import Any
from uuid import UUID

from playalike.core.errors import InputError, Note, tell
from playalike.core.spec import Values
from playalike.io.readers.unity import messages
from playalike.live.training.layout import MisfitError
from playalike.live.training.roster import TrainingRoster, failing_run_on_error
from playalike.live.training.unity_behaviours import Behaviour, FittedBehaviour
from playalike.tuning.running.session import LONGEST_SILENCE, Session
from playalike.web.guard import LOOPBACK
from playalike.web.serving import listen

try:
    import grpc
except ImportError:
    raise InputError('--protocol unity needs gRPC. Get it with: pip install "playalike[unity]"') from None

SERVICE, PROTOCOL_VERSION, TRAINER_VERSION = "communicator_objects.UnityToExternalProto", "1.5.0", "1.1.0"
TIME_SCALE, CAPTURE_RATE = 20.0, 60
LONGEST_MESSAGE, MOST_CALLS = 256 * 1024**2, 64
MOST_IDLE_MESSAGES = 1000
"""How long an agent for the clones is awaited. A behaviour is not described until one of its agents acts."""
GO_ON, END, STEP, RESET = 200, 400, 0, 1
_ENGINE_CHANNEL = UUID("e951342c-4f7e-11ea-b238-784f4387d1f7")

# A map is sent as a list of its entries.
_Message = messages.make_classes(
    Message="Status header 1, Output output 2, Input input 3",
    Status="int32 status 1",
    Output="Step step 1, Greeting greeting 2",
    Greeting="string version 2, Behaviour[] behaviours 5",
    Step="StatesEntry[] agents 2",
    StatesEntry="bytes name 1, States value 2",
    States="State[] states 1",
    Input="Command command 1, Welcome welcome 2",
    Welcome="int32 seed 1, string version 2, string trainer_version 3, Capabilities can 4, int32 areas 5",
    Capabilities="bool base 1, bool joined_pngs 2, bool channel_mapping 3, bool hybrid_actions 4, "
    "bool variable_length 6, bool groups 7",
    Command="ActionsEntry[] agents 1, int32 kind 4, bytes side_channel 5",
    ActionsEntry="bytes name 1, Actions value 2",
    Actions="Action[] actions 1",
)["Message"]
_CAPABILITIES = ("base", "joined_pngs", "channel_mapping", "hybrid_actions", "variable_length", "groups")


def describe_address(port: int) -> str:
    return f"localhost:{port}"


def list_arguments(session: Session, port: int, copy: int, words: Sequence[str]) -> list[str]:
    """The seed and the time scale are sent once it has connected."""
    given = [word.lower() for word in words]
    ports = {value for flag, value in pairwise(given) if flag == "--mlagents-port"}
    if others := ports - {str(port)}:
        raise InputError(
            f"The command has --mlagents-port {min(others)}, but the port is {port}. Leave that out."
        )
    # With "-" the log goes to the output, which is quoted if the game dies.
    flags = [["--mlagents-port", str(port)], ["-batchmode"], ["-nographics"], ["-logFile", "-"]]
    return [word for flag in flags if flag[0].lower() not in given for word in flag]


@contextmanager
def listening(session: Session, port: int) -> Iterator[int]:
    copies = _Copies(session)
    handler = grpc.method_handlers_generic_handler(
        SERVICE, {"Exchange": grpc.unary_unary_rpc_method_handler(copies.exchange)}
    )
    options = [("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", LONGEST_MESSAGE)]
    with ThreadPoolExecutor(MOST_CALLS) as threads:
        server = grpc.server(threads, [handler], options=options)
        if port:
            # For its clear error. gRPC's own does not give the cause.
            listen(LOOPBACK, port).close()
        port = server.add_insecure_port(f"{LOOPBACK}:{port}")
        # Unity dials "localhost", which may be either address. A machine may lack this one.
        with suppress(InputError, RuntimeError):
            listen("::1", port).close()
            server.add_insecure_port(f"[::1]:{port}")
        server.start()
        try:
            yield port
        finally:
            copies.is_leaving = True
            server.stop(grace=0.5).wait()
            threads.shutdown()
            copies.leave()


class _Copies:
    """Those of the game. Each calls from an address of its own."""

    def __init__(self, session: Session) -> None:
        self._session, self._lock, self._conversations = session, threading.Lock(), dict[str, _Conversation]()
        self.is_leaving = False

    def exchange(self, request: bytes, context: Any) -> bytes:
        peer, reply = context.peer(), None
        with self._lock:
            conversation = self._conversations.setdefault(peer, _Conversation(self._session))
            self._give_up_on_silent()
        with conversation.lock:
            with failing_run_on_error(self._session, "Unity"):
                reply = None if self.is_leaving else conversation.answer(request)
            if reply is None:
                conversation.roster.leave()
            elif not context.is_active():
                conversation.roster.leave("The game hung up before tuning was done.")
            conversation.heard_at = time.monotonic()
        answer = _Message(header={"status": END if reply is None else GO_ON}, input=reply)
        return bytes(answer.SerializeToString())

    def leave(self) -> None:
        for conversation in self._conversations.values():
            conversation.roster.leave()

    def _give_up_on_silent(self) -> None:
        """gRPC does not say when a caller has gone. One that was only paused goes on with new matches."""
        for each in self._conversations.values():
            if time.monotonic() - each.heard_at > LONGEST_SILENCE and each.lock.acquire(blocking=False):
                each.roster.leave()
                each.lock.release()


class _Conversation:
    """With one copy."""

    def __init__(self, session: Session) -> None:
        self._session, self.roster = session, TrainingRoster(session)
        self.lock, self.heard_at = threading.Lock(), time.monotonic()
        self._is_greeted, self._idle_messages = False, 0
        self._behaviours, self._fitted = dict[bytes, Behaviour](), dict[bytes, FittedBehaviour]()
        self._misfits = dict[bytes, str]()

    def answer(self, request: bytes) -> Values | None:
        """None tells the game to quit."""
        try:
            message = messages.parsed(_Message, request)
            if message.header.status == END:
                self._check_fit()
                self.roster.leave("The game was closed before tuning was done.")
                return None
            if self.roster.is_finished:
                return None
            if message.output.HasField("step") and self._is_greeted:
                return self._step(message.output)
            if message.output.greeting.version:
                return self._welcome(message.output.greeting.version)
            if not self._is_greeted:
                raise messages.DamageError("it does not start by giving its version")
        except messages.DamageError as damage:
            raise InputError(
                f"The game's message is not one of ML-Agents: {damage}. Check --protocol."
            ) from None
        self.roster.leave()
        return {"command": {"kind": RESET, "side_channel": _encode_speed()}}

    def _welcome(self, version: str) -> Values:
        if version.partition(".")[0] != PROTOCOL_VERSION.partition(".")[0]:
            raise InputError(
                f"The Unity build speaks protocol version {version}, and playalike {PROTOCOL_VERSION}. "
                "Build it with ML-Agents 2.0 or 3.0."
            )
        self._is_greeted, self._behaviours, self._fitted, self._misfits = True, {}, {}, {}
        versions = {"version": PROTOCOL_VERSION, "trainer_version": TRAINER_VERSION}
        can = dict.fromkeys(_CAPABILITIES, True)
        return {"welcome": {"seed": self._session.draw_seed(), "can": can, "areas": 1} | versions}

    def _step(self, output: Any) -> Values | None:
        self._session.wait_for_learner()
        self._behaviours |= {each.name: Behaviour(each) for each in output.greeting.behaviours}
        self._idle_messages += 1
        # Unity takes no list at all, as for a behaviour that it has yet to describe, but never a short one.
        agents = [
            {"name": entry.name, "value": {"actions": actions}}
            for entry in output.step.agents
            if entry.name in self._behaviours and (actions := self._act(entry.name, entry.value.states))
        ]
        if self._idle_messages >= MOST_IDLE_MESSAGES:
            self._check_fit()
            if self._session.is_over:
                return None
        if self._misfits and not self._fitted:
            # In case the game says no more.
            self._session.lose(self._describe_misfits())
        return None if self.roster.is_finished else {"command": {"kind": STEP, "agents": agents}}

    def _act(self, name: bytes, states: Sequence[Any]) -> list[Values]:
        """For the agents that are not done, in their order."""
        behaviour, deciding = self._behaviours[name], [state for state in states if not state.done]
        if deciding and name not in self._fitted and name not in self._misfits:
            self._fit(name, deciding[0])
        if (fitted := self._fitted.get(name)) is None:
            return list(map(behaviour.make_action, deciding))
        actions = []
        for state in states:
            agent, seat_step = (name, state.id), fitted.read(state)
            if state.done:
                self.roster.end_episode(agent, seat_step, state.is_cut)
            elif (action := self.roster.decide(agent, seat_step)) is None:
                actions.append(behaviour.make_action(state))
            else:
                actions.append(fitted.write(state, action))
                self._idle_messages = 0
        return actions

    def _fit(self, name: bytes, state: Any) -> None:
        behaviour, untold = self._behaviours[name], [] if self._fitted else list(self._misfits)
        try:
            self._fitted[name] = FittedBehaviour(self._session.spec, behaviour, state)
        except MisfitError as misfit:
            self._misfits[name] = f'"{behaviour.name}" does not fit: {misfit}.'
            untold.append(name)
        if self._fitted:
            tell(Note("idle-agents", f"{self._misfits[each]} Its agents are sent zeros.") for each in untold)

    def _check_fit(self) -> None:
        if not self._fitted and (self._misfits or self._idle_messages >= MOST_IDLE_MESSAGES):
            raise InputError(self._describe_misfits())

    def _describe_misfits(self) -> str:
        causes = " ".join(self._misfits.values()) or "None has asked for a decision."
        return (
            f"The clones can play no behaviour of the Unity build. {causes} "
            "Use the build that made the log, with Behavior Type set to Default."
        )


def _encode_speed() -> bytes:
    """The time scale, no limit on the frame rate, and the same game time in every frame."""
    bodies = struct.pack("<if", 2, TIME_SCALE), struct.pack("<ii", 3, -1), struct.pack("<ii", 4, CAPTURE_RATE)
    return b"".join(_ENGINE_CHANNEL.bytes_le + struct.pack("<i", len(body)) + body for body in bodies)

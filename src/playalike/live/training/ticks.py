"""Our own protocol. A game talks as it does to the service, and opens matches while there is `more`."""

import asyncio
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http import HTTPStatus
from typing import Any

import msgspec
from fastapi import FastAPI, WebSocket, WebSocketDisconnect
from fastapi.responses import PlainTextResponse

from playalike.core.encoding.targets import name_legal
from playalike.core.errors import InputError, Note, listing, tell
from playalike.live.client import PATH
from playalike.live.service.config import SERVER_SETTINGS
from playalike.live.takeover.checking import Checker
from playalike.live.takeover.fields import normalise_names
from playalike.live.takeover.protocol import Close, Open, Reply, Tick, TickSeat, read_message
from playalike.live.takeover.recorder import encode
from playalike.live.training.roster import failing_run_on_error
from playalike.tuning.running.session import RunningMatch, SeatStep, Session
from playalike.web.guard import LOOPBACK, OwnPagesOnly
from playalike.web.serving import listen, receive, running

MOST_ERRORS_IN_A_ROW, MOST_LATE = 20, 50


def describe_address(port: int) -> str:
    return f"ws://{LOOPBACK}:{port}{PATH}"


def list_arguments(session: Session, port: int, copy: int, words: Sequence[str]) -> list[str]:
    return []


@contextmanager
def listening(session: Session, port: int) -> Iterator[int]:
    app = FastAPI(openapi_url=None)
    # A browser game is served from another port of this machine.
    app.add_middleware(OwnPagesOnly, local_pages=True)
    app.get("/health")(lambda: {"status": "ok"})

    @app.websocket(PATH)
    async def converse(socket: WebSocket) -> None:
        await socket.accept()
        conversation = Conversation(session)
        with failing_run_on_error(session, "the game"), suppress(WebSocketDisconnect):
            while True:
                await socket.send_text(encode(await conversation.answer(await receive(socket))).decode())
        conversation.end()

    app.mount("/", PlainTextResponse(f"Matches are played at {PATH}.", HTTPStatus.NOT_FOUND))
    # A game may stop at a breakpoint, so it is not pinged. Stray requests are not worth a warning.
    settings = SERVER_SETTINGS | {"ws_ping_interval": None, "log_level": "critical"}
    with listen(LOOPBACK, port) as listener:
        port = listener.getsockname()[1]
        with running(app, [listener], **settings):
            yield port


class Conversation:
    """The matches of one connection."""

    def __init__(self, session: Session) -> None:
        self._session, self._spec, self._matches = session, session.spec, dict[str, RunningMatch]()
        self._checker, self._errors, self._late = Checker("obs", session.spec), list[str](), 0
        # Its own, since every copy of the game may be waiting at once.
        self._thread = ThreadPoolExecutor(1)
        # The service answers in the shape that the game once sent, which is that of its recordings.
        self._is_nested = session.scenarios.dataset.plays.game is not None

    async def answer(self, text: str | bytes) -> Reply:
        about: Reply = {}
        try:
            message = read_message(text)
            about = {"match": message.match}
            reply = await (self._open(message) if isinstance(message, Open) else self._continue(message))
        except InputError as error:
            self._errors.append(str(error))
            if len(self._errors) == MOST_ERRORS_IN_A_ROW:
                self._session.fail(f"The game's messages cannot be used. {self._errors[0]}")
            return {"type": "error", "message": str(error)} | about
        self._errors = []
        return {"type": reply["type"]} | about | reply

    def end(self) -> None:
        self._thread.shutdown(wait=False)
        for match in self._matches.values():
            match.abandon()
        if self._errors:
            self._session.lose(f"The game hung up after an error. {self._errors[0]}")
        elif self._matches:
            self._session.lose("The game hung up in the middle of a match.")

    async def _open(self, message: Open) -> Reply:
        if earlier := self._matches.pop(message.match, None):
            earlier.abandon()
        self._is_nested |= message.nested
        await self._wait_for_learner()
        players, seats = normalise_names(message.players) or None, len(message.kinds or ()) or None
        match = self._matches[message.match] = self._session.open(
            players, message.setup, seats, message.resume
        )
        reply = {"type": "opened", "players": match.players}
        if lacking := self._spec.shapes["setup"].read(message.setup or {}).missing:
            reply["warning"] = f'The clones play less well: "setup" lacks {listing(lacking)}.'
        return reply

    async def _continue(self, message: Tick | Close) -> Reply:
        if (match := self._matches.get(message.match)) is None:
            raise InputError(f'No match "{message.match}" is open on this connection. Send "open" first.')
        faults: list[str] = []
        seat_steps = [None if seat is None else self._read(seat, faults) for seat in message.seats or ()]
        if seat_steps or isinstance(message, Tick):
            match.check(seat_steps, is_closing=isinstance(message, Close))
        self._late += message.late is not None
        if self._late == MOST_LATE and message.late is not None:
            advice = "The game often goes on without the clones' actions. Raise its timeout."
            tell([Note("late", advice)])
        if isinstance(message, Close):
            has_more = match.close(seat_steps)
            del self._matches[message.match]
            await self._wait_for_learner()
            return {"type": "closed", "more": has_more}
        if (
            match.is_overdue
            and not match.is_spare
            and any(each and each.observation is not None for each in seat_steps)
        ):
            match.close(seat_steps, is_cut=True)
            setup = match.seats[0].transcript.seat.setup
            match = self._matches[message.match] = self._session.open(match.players, setup, is_rest=True)
        reply = {"type": "actions", "step": message.step, "seats": self._shape(match, match.tick(seat_steps))}
        if faults:
            reply["warning"] = f"This does not fit the game: {listing(dict.fromkeys(faults), 3)}."
        return reply

    async def _wait_for_learner(self) -> None:
        await asyncio.get_running_loop().run_in_executor(self._thread, self._session.wait_for_learner)

    def _read(self, seat: TickSeat, faults: list[str]) -> SeatStep:
        seen, action, legal, _, after, reward, _ = (
            None if part is msgspec.UNSET else part for part in msgspec.structs.astuple(seat)
        )
        if seen:
            seen, misfits = self._checker.check(seen)
            faults += misfits
        elif action or legal or (seat.after is seat.reward is seat.events is msgspec.UNSET):
            seen = {}
        return SeatStep(
            seen, name_legal(self._spec, legal) if isinstance(legal, dict) else legal, reward, after, action
        )

    def _shape(self, match: RunningMatch, actions: Sequence[dict[str, Any] | None]) -> list[Reply | None]:
        replies: list[Reply | None] = []
        for seat, action in zip(match.seats, actions, strict=True):
            if action and self._is_nested:
                action = self._spec.shapes["act"].nest(action, seat.transcript.seat.number)
            replies.append(action and {"action": action, "by": "clone"})
        return replies

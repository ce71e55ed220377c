"""Our own protocol. A game talks as it does to the service, and opens matches while there is `more`."""

import logging
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from http import HTTPStatus
from typing import Any

import msgspec
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection, serve

from playalike.core.encoding.targets import name_legal
from playalike.core.errors import InputError, Note, listing, tell
from playalike.live.client import PATH
from playalike.live.service.config import LONGEST_FRAME
from playalike.live.takeover.checking import Checker
from playalike.live.takeover.fields import as_recorded
from playalike.live.takeover.protocol import Close, Open, Reply, Tick, TickSeat, read_message
from playalike.live.takeover.recorder import encode
from playalike.live.training.roster import reporting
from playalike.tuning.running.match import RunningMatch, SeatStep
from playalike.tuning.running.session import Session
from playalike.web.guard import LOOPBACK
from playalike.web.serving import listen

MOST_ERRORS_IN_A_ROW, MOST_LATE = 20, 50
_OWN_PAGES = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")
# The library would log each connection, and a traceback for any that is not a WebSocket.
_silent = logging.Logger(__name__, logging.CRITICAL)


def describe_address(port: int) -> str:
    return f"ws://{LOOPBACK}:{port}{PATH}"


def list_arguments(session: Session, port: int, copy: int, words: Sequence[str]) -> list[str]:
    return []


@contextmanager
def listening(session: Session, port: int) -> Iterator[int]:
    lines = set[ServerConnection]()

    def converse(line: ServerConnection) -> None:
        lines.add(line)
        conversation = Conversation(session)
        with reporting(session, "the game"), suppress(ConnectionClosed):
            for text in line:
                line.send(encode(conversation.answer(text)), text=True)
        conversation.end()
        lines.discard(line)

    listener = listen(LOOPBACK, port)
    settings: dict[str, Any] = {"compression": None, "ping_interval": None, "close_timeout": 1}
    settings |= {"origins": [None, _OWN_PAGES], "max_size": LONGEST_FRAME, "logger": _silent}
    with serve(converse, sock=listener, process_request=_route, **settings) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield listener.getsockname()[1]
        finally:
            for line in lines.copy():
                line.close()


def _route(line: ServerConnection, request: Request) -> Response | None:
    path = request.path.partition("?")[0]
    if path == "/health":
        return line.respond(HTTPStatus.OK, '{"status": "ok"}')
    return None if path == PATH else line.respond(HTTPStatus.NOT_FOUND, f"Matches are played at {PATH}.")


class Conversation:
    """With one connection."""

    def __init__(self, session: Session) -> None:
        self._session, self._spec, self._matches = session, session.spec, dict[str, RunningMatch]()
        self._checker, self._errors, self._late = Checker("obs", session.spec), list[str](), 0
        # The service answers in the shape that the game once sent, which is that of its recordings.
        self._is_nested = session.scenarios.dataset.plays.game is not None

    def answer(self, text: str | bytes) -> Reply:
        about: Reply = {}
        try:
            message = read_message(text)
            about = {"match": message.match}
            reply = self._open(message) if isinstance(message, Open) else self._go_on(message)
        except InputError as error:
            self._errors.append(str(error))
            if len(self._errors) == MOST_ERRORS_IN_A_ROW:
                self._session.fail(f"The game's messages cannot be used. {self._errors[0]}")
            return {"type": "error", "message": str(error)} | about
        self._errors = []
        return {"type": reply["type"]} | about | reply

    def end(self) -> None:
        for match in self._matches.values():
            match.abandon()
        if self._errors:
            self._session.lose(f"The game hung up after an error. {self._errors[0]}")
        elif self._matches:
            self._session.lose("The game hung up in the middle of a match.")

    def _open(self, message: Open) -> Reply:
        if earlier := self._matches.pop(message.match, None):
            earlier.abandon()
        self._is_nested |= message.nested
        self._session.wait_for_learner()
        players, seats = as_recorded(message.players) or None, len(message.kinds or ()) or None
        match = self._matches[message.match] = self._session.open(
            players, message.setup, seats, message.resume
        )
        reply = {"type": "opened", "players": match.players}
        if lacking := self._spec.shapes["setup"].read(message.setup or {}).missing:
            reply["warning"] = f'The clones play less well: "setup" lacks {listing(lacking)}.'
        return reply

    def _go_on(self, message: Tick | Close) -> Reply:
        if (match := self._matches.get(message.match)) is None:
            raise InputError(f'No match "{message.match}" is open on this connection. Send "open" first.')
        faults: list[str] = []
        sights = [None if seat is None else self._read(seat, faults) for seat in message.seats or ()]
        self._late += message.late is not None
        if self._late == MOST_LATE and message.late is not None:
            advice = "The game often goes on without the clones' actions. Raise its timeout."
            tell([Note("late", advice)])
        if isinstance(message, Close):
            has_more = match.close(sights)
            del self._matches[message.match]
            self._session.wait_for_learner()
            return {"type": "closed", "more": has_more}
        if (
            match.is_overdue
            and not match.is_spare
            and any(each and each.observation is not None for each in sights)
        ):
            match.close(sights, is_cut=True)
            setup = match.apprentices[0].transcript.seat.setup
            match = self._matches[message.match] = self._session.open(match.players, setup, is_rest=True)
        reply = {"type": "actions", "step": message.step, "seats": self._shape(match, match.tick(sights))}
        if faults:
            reply["warning"] = f"This does not fit the game: {listing(dict.fromkeys(faults), 3)}."
        return reply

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
        for apprentice, action in zip(match.apprentices, actions, strict=True):
            if action and self._is_nested:
                action = self._spec.shapes["act"].nest(action, apprentice.transcript.seat.number)
            replies.append(action and {"action": action, "by": "clone"})
        return replies

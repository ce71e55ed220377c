"""The shooter as a game of its own, whose one seat is played over the tick protocol until tuning is done.

Its arguments are the address and the name of a build.
"""

import json
import sys
from itertools import count

from websockets.sync.client import ClientConnection, connect

from benchmarks.raw.shooter import arena
from benchmarks.raw.shooter.arena import Controller, Record
from benchmarks.raw.shooter.builds import BUILDS, Changed, read_action

FIRST_SEED = 5_000_000


class RemoteSeat(Controller):
    def __init__(self, line: ClientConnection, match: str) -> None:
        self._line, self._match, self._steps, self._kills = line, match, count(), 0
        self._ask(type="open", game="shooter")

    def decide(self, state: Record) -> Record:
        reply = self._ask(
            type="tick", step=next(self._steps), seats=[{"observation": state, "reward": self._kills}]
        )
        return read_action(reply["seats"][0]["action"])

    def outcome(self, kills: int) -> None:
        self._kills = kills

    def close(self) -> bool:
        return self._ask(type="close", seats=[{"reward": self._kills}])["more"]

    def _ask(self, **message: object) -> Record:
        self._line.send(json.dumps(message | {"match": self._match}))
        if (reply := json.loads(self._line.recv()))["type"] == "error":
            sys.exit(reply["message"])
        return reply


def main(address: str, build: str) -> None:
    with arena.open_engine() as engine, connect(address, compression=None, proxy=None) as line:
        for seed in count(FIRST_SEED):
            seat = RemoteSeat(line, str(seed))
            for _ in arena.play_match(engine, Changed(seat, BUILDS[build]), seed):
                pass
            if not seat.close():
                return


if __name__ == "__main__":
    main(*sys.argv[1:])

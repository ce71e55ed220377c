"""Who may use the service, and how much."""

import hmac
from collections.abc import Sequence
from dataclasses import dataclass

LONGEST_MESSAGE = 256 * 1024
LONGEST_FRAME = 8 * LONGEST_MESSAGE
"""A message between these two sizes gets an error. One that is longer still ends its connection."""
SHORTEST_TOKEN = 16
# Uvicorn's log of requests would show the links of lobbies.
SERVER_SETTINGS = {"ws_max_size": LONGEST_FRAME, "ws_per_message_deflate": False, "access_log": False}


@dataclass(frozen=True)
class ServiceConfig:
    token: str | None = None
    origins: Sequence[str] = ()
    """Other sites whose pages may connect."""
    rate: float = 5000
    """Messages a second on one connection. Beyond that they wait."""
    connections: int = 2000
    """In each worker."""
    workers: int = 1

    def admits(self, offered: object) -> bool:
        if self.token is None:
            return True
        given = offered.removeprefix("Bearer ") if isinstance(offered, str) else ""
        return hmac.compare_digest(given.encode(errors="replace"), self.token.encode())

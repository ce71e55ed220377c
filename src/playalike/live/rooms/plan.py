"""What a host asks for."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from playalike.sim.recording import LONGEST_MATCH

Whole = Annotated[int, Field(ge=1, le=LONGEST_MATCH)]


class Fork(BaseModel):
    """Sometime in this span one person is replaced, and goes on in a copy with the others replaced."""

    model_config = ConfigDict(extra="forbid")
    by: Literal["round", "step"] = "round"
    first: Whole = 5
    last: Whole = 15


class RoomPlan(BaseModel):
    model_config = ConfigDict(extra="forbid")
    game: str
    wait: float = Field(120, ge=0, le=3600, description="Seconds from the first arrival until bots fill up.")
    start_when_full: bool = Field(True, description="Or always wait, so that the start gives nothing away.")
    setup: dict[str, str | float] = {}
    steps: Whole | None = Field(None, description="The length of the match, if not the game's own.")
    fork: Fork | None = None

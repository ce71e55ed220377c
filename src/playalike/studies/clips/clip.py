"""What only the researcher knows of a clip."""

from dataclasses import dataclass
from typing import Literal

from playalike.studies.answers import BOT

FOLDER, CATALOGUE = "clips", "clips.csv"
"""In a study's folder."""
FILM, VIDEO = ".json.gz", ".mp4"


@dataclass(frozen=True)
class Clip:
    name: str
    """Its file in `FOLDER`."""
    condition: str
    player: str
    """No two conditions have a player of the same name."""
    kind: Literal["human", "simulated", "bot"]
    match: str = ""
    """Clips that have the same one were cut from one match or one video."""
    detector: float | None = None
    """Our detector's probability that a bot played."""
    scene: str = ""
    """Its map or layout. A pair of clips has one scene where it can."""

    @property
    def is_bot(self) -> bool:
        return self.kind == BOT

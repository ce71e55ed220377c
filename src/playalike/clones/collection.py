"""The clones of a log's players, as users hold them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike

import numpy as np

from playalike.clones import storage
from playalike.clones.dataset import Dataset
from playalike.clones.methods.style.tuned import TunedModel
from playalike.clones.model import POPULATION, Model
from playalike.clones.quality import Quality
from playalike.clones.selection import learnable
from playalike.core.agent import Agents, Player, Policy, Seat
from playalike.core.errors import InputError, Note, listing, tell, unknown
from playalike.core.plays import Plays
from playalike.core.spec import Spec
from playalike.core.streamed import StreamedPlays, in_memory


class UnknownPlayerError(InputError, KeyError):
    __str__ = InputError.__str__


class _Population(Policy):
    """Not told apart by name, since a real player may be called anything."""

    def __init__(self, model: Model) -> None:
        self.spec, self._model = model.spec, model

    def agents(self, seats: Sequence[Seat], seed: int = 0) -> Agents:
        return self._model.agents_as(np.full(len(seats), POPULATION), seats, seed)


@dataclass(eq=False, repr=False)
class Clones(Mapping[str, Player]):
    """Each player's clone by name. A profile can be looked up in the same way."""

    model: Model
    """The plain clones, which predict best."""
    quality: Quality
    """How the clones did on held-out play, and how they were made."""
    profiles: dict[str, list[str]] = field(default_factory=dict)
    """Each profile's members."""
    tuned: TunedModel | None = None
    """Where there is one, it does the playing."""
    memoryless: Model | None = None
    """For engines that give a clone no memory. Only files of version 1 have one."""

    def __getitem__(self, name: str) -> Player:
        if name not in self:
            error = unknown("clone of", name, self.model.players)
            raise UnknownPlayerError(f"{error} For someone new there is the population's clone.")
        return Player(str(name), self.tuned or self.model)

    def __contains__(self, name: object) -> bool:
        # Names are text once read, but a caller may well still hold the log's numeric ids.
        return bool(self.model.indices([str(name)])[0] != POPULATION)

    def __iter__(self) -> Iterator[str]:
        return (name for name in self.model.players if name not in self.profiles)

    def __len__(self) -> int:
        return len(self.model.players) - len(self.profiles)

    def __repr__(self) -> str:
        return f"<Clones by {self.quality['run']['method']}: {listing(self, 6)}>"

    @property
    def spec(self) -> Spec:
        return self.model.spec

    @property
    def population(self) -> Player:
        """The clone of everyone."""
        return Player("population", _Population(self.tuned or self.model))

    @property
    def plain(self) -> "Clones":
        """The clones as they were before any tuning: better at predicting, and worse at playing."""
        return replace(self, tuned=None)

    def at_strength(self, strength: float) -> "Clones":
        """Tuned clones in the same styles, from somewhat weaker (-1) to somewhat stronger (1)."""
        if not -1 <= strength <= 1:
            raise InputError(f"A strength is from -1 to 1, with 0 for the player's own, not {strength}.")
        if self.tuned is None or not self.tuned.drives.span:
            raise InputError(
                "Only clones whose skill was matched have a strength to set. Make them with --method gail, "
                "in a game with rewards, and leave the setting game_reward as it is."
            )
        return replace(self, tuned=replace(self.tuned, strength=strength))

    def stand_in(self, name: str) -> Player:
        """The player's own clone or, where they have none, the population's under their name."""
        return Player(str(name), self.tuned or self.model)

    def add(self, plays: Plays | StreamedPlays, seed: int = 0, bots: bool = False) -> list[str]:
        """Clone those players who have no clone yet, and give their names. No other clone changes."""
        plays = in_memory(plays, "new clones learn from", seed)
        self.check_columns(plays)
        chosen, notes = learnable(plays, self.spec, bots)
        dataset = Dataset(plays, chosen, self.model.code, seed)
        if taken := [name for name in dataset.players if name in self.profiles]:
            raise InputError(f"These players have the names of profiles: {listing(taken)}. Rename them.")
        if known := [name for name in dataset.players if name in self]:
            notes.append(
                Note("already-cloned", f"These players keep the clones they have: {listing(known)}.")
            )
        tell([*(note for note in plays.notes if note.code == "sampled"), *notes])
        new = {name: theirs for name, theirs in dataset.each_player() if name not in self}
        self._learn(new)
        return list(new)

    def check_columns(self, plays: Plays) -> None:
        needed = [*self.spec.columns("act"), *self.spec.columns("obs"), *(x.column for x in self.spec.lists)]
        if missing := [column for column in needed if column not in plays.table]:
            game = self.quality["run"]["game"]
            way = f'with the game "{game}"' if game else "with the same options as the first"
            raise InputError(f"The log lacks {listing(missing)}, which these clones use. Read it {way}.")

    def _learn(self, datasets: Mapping[str, Dataset]) -> None:
        if datasets:
            self.model = self.model.with_players(datasets)
            self.tuned = self.tuned and self.tuned.following(self.model)
            self.memoryless = self.memoryless and self.memoryless.with_players(datasets)

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Without `overwrite`, a folder that holds clones of anyone else is refused."""
        if not overwrite:
            storage.check_replaceable(folder, self)
        about = {"method": self.quality["run"]["method"], "profiles": self.profiles, "quality": self.quality}
        storage.write(folder, storage.Models(self.model, self.tuned, self.memoryless), about)


def load(folder: str | PathLike[str]) -> Clones:
    """Clones that were saved in a folder, or at an fsspec URL."""
    (model, tuned, memoryless), about = storage.read(folder)
    return Clones(model, about["quality"], about["profiles"], tuned, memoryless)

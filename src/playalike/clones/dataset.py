"""What a method is given to learn from."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Protocol, Self

import numpy as np

from playalike._util.progress import Report
from playalike.clones.actions import ActionEncoder
from playalike.clones.checkpoints import Checkpoints
from playalike.clones.features import number_stints
from playalike.clones.frames import Framing
from playalike.core.arrays import Bools, Floats, Ints, runs
from playalike.core.plays import Plays

ROWS_AT_ONCE, ITEMS_AT_ONCE = 8_000, 100_000


class Cell(Protocol):
    """Turns frames into features: a model's `Encoder`, or plain `Features`."""

    def blank_memory(self, seats: int) -> Floats: ...

    def run(self, frames: Floats, seats: Ints, memories: Floats) -> Floats: ...


@dataclass(frozen=True)
class Examples:
    """Decisions, each with all that was known before it."""

    rows: Ints
    """Their places in the plays."""
    features: Floats
    levels: Ints
    allowed: Bools | None
    actions: Floats
    frames: Floats

    def __len__(self) -> int:
        return len(self.rows)


@dataclass(frozen=True)
class Dataset:
    """Some rows of some plays. The other rows are there only as the history of these."""

    plays: Plays
    chosen: Bools
    code: ActionEncoder
    seed: int = 0
    report: Report = field(default=lambda _: None)
    """To be told the share of the learning that is done."""
    checkpoints: Checkpoints = field(default_factory=Checkpoints)

    def __len__(self) -> int:
        return int(self.chosen.sum())

    @cached_property
    def players(self) -> list[str]:
        return [self.plays.players[index] for index in np.unique(self.plays.player_index[self.chosen])]

    @cached_property
    def sizes(self) -> Ints:
        """Each player's decisions."""
        return np.unique(self.plays.player_index[self.chosen], return_counts=True)[1]

    @property
    def mark(self) -> bytes:
        """Tells it from other datasets of the same plays."""
        return np.packbits(self.chosen).tobytes()

    def only(self, rows: Bools) -> Self:
        return replace(self, chosen=self.chosen & rows)

    def of_players(self, names: list[str]) -> Self:
        theirs = self.only(self.plays.table["player"].is_in(names).to_numpy())
        return theirs.episodes(np.unique(self.plays.episode_index[theirs.chosen]))

    def each_player(self) -> Iterator[tuple[str, Self]]:
        """As `of_players` for one at a time, without going through all the rows for each."""
        plays, bounds = self.plays, runs(self.plays.episode_index)
        pairs = np.unique(plays.player_index[self.chosen] * len(bounds) + plays.episode_index[self.chosen])
        players, episodes = np.divmod(pairs, len(bounds))
        for start, stop in pairwise(runs(players)):
            rows = np.concatenate([np.arange(*bounds[each : each + 2]) for each in episodes[start:stop]])
            chosen = self.chosen[rows] & (plays.player_index[rows] == players[start])
            own = replace(self, plays=replace(plays, table=plays.table[rows]), chosen=chosen)
            yield plays.players[players[start]], own

    def examples(self, encoder: Cell) -> Iterator[Examples]:
        """The chosen decisions, a batch of episodes or a part of a long one at a time."""
        framing = Framing(self.code)
        at_once = min(
            ROWS_AT_ONCE, ITEMS_AT_ONCE // max(sum(items.slots for items in self.code.spec.lists), 1)
        )
        for place, batch in self.plays.batches(ROWS_AT_ONCE):
            chosen = np.flatnonzero(self.chosen[place])
            if not len(chosen):
                continue
            frames, seats = framing.of_plays(batch), number_stints(batch.stints)
            memories = encoder.blank_memory(len(batch.stints[1]) - 1)
            actions, masks = batch.array("act", self.code.spec), batch.masks(self.code.spec)
            # Only a seat's own earlier decisions bear on a chosen one.
            last = np.full(len(memories), -1)
            last[seats[chosen]] = chosen
            needed = np.flatnonzero(np.arange(len(batch)) <= last[seats])
            for span in np.array_split(needed, -(-len(needed) // at_once)):
                features, wanted = encoder.run(frames[span], seats[span], memories), self.chosen[place][span]
                if len(rows := span[wanted]):
                    yield Examples(
                        rows + place.start,
                        features if wanted.all() else features[wanted],
                        self.code.levels(actions[rows]),
                        self.code.allowed(None if masks is None else masks[rows]),
                        actions[rows],
                        frames[rows],
                    )

    def sample(self, rows: int) -> Self:
        """Whole episodes, drawn at random until they hold about `rows` chosen decisions."""
        episodes = self.plays.episode_index
        sizes = np.bincount(episodes, self.chosen)
        drawn = np.random.default_rng(self.seed).permutation(np.flatnonzero(sizes))
        return self.episodes(drawn[: np.searchsorted(np.cumsum(sizes[drawn]), rows) + 1])

    def episodes(self, indices: Ints) -> Self:
        kept = np.isin(self.plays.episode_index, indices)
        return self if kept.all() else replace(self, plays=self.plays.filter(kept), chosen=self.chosen[kept])

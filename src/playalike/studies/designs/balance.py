"""Orders and hands of clips that even out over judges. A judge's `place` counts those who came before."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count, islice
from random import Random
from typing import TypeVar

from playalike.studies.clips.clip import Clip

T = TypeVar("T")


def latin_row(items: Sequence[T], row: int) -> list[T]:
    """Of Williams's square: each item comes equally often in every position, and after every other."""
    size = len(items)
    zigzag = [(step + 1) // 2 if step % 2 else -(step // 2) for step in range(size)]
    order = [items[(row + step) % size] for step in zigzag]
    # With an odd number of items it takes a second, mirrored square.
    return order[::-1] if size % 2 and row // size % 2 else order


def in_rounds(items: Sequence[T], row: int, length: int) -> list[T]:
    """Every item once, then every item again."""
    return list(islice(chain.from_iterable(latin_row(items, row + lap) for lap in count()), length))


def shuffled(items: Iterable[T], dice: Random) -> list[T]:
    dice.shuffle(mixed := list(items))
    return mixed


class Decks:
    """The clips of each condition or player, which judges go round in turn."""

    def __init__(self, clips: Sequence[Clip], key: Callable[[Clip], str], seed: int) -> None:
        decks = defaultdict(list)
        for clip in clips:
            decks[key(clip)].append(clip)
        self.decks = {name: shuffled(deck, Random(f"{seed} {name}")) for name, deck in decks.items()}

    def deal(self, names: Sequence[str], place: int, dice: Random) -> list[Clip]:
        """A clip for each name. None comes twice while its deck has another."""
        hands = {}
        for name, needed in Counter(names).items():
            deck = self.decks[name]
            hand = shuffled(
                (deck[(place * needed + n) % len(deck)] for n in range(min(needed, len(deck)))), dice
            )
            hands[name] = iter([hand[n % len(hand)] for n in range(needed)])
        return [next(hands[name]) for name in names]

    def match_scene(self, clips: list[Clip], at: int, scene: str, dice: Random) -> None:
        """Change the clip there for one of this scene, if its deck has one that is not among the clips."""
        if clips[at].scene != scene:
            deck = next(deck for deck in self.decks.values() if clips[at] in deck)
            clips[at] = dice.choice([c for c in deck if c.scene == scene and c not in clips] or [clips[at]])

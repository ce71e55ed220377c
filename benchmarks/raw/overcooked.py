"""Two clones replay each Overcooked match under the true rules, and see only its raw state."""

from collections.abc import Callable, Collection, Mapping
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

import playalike
from benchmarks.data import OVERCOOKED
from benchmarks.fresh_detector import fresh_auc
from benchmarks.raw.seating import Columns, Seating
from playalike.demo import kitchen
from playalike.games.kitchen import Kitchen, layouts, rules

LOG = OVERCOOKED / "raw_state.parquet"
MOVES = np.array(layouts.MOVES)
_WORDS = {x.name: np.array(x.values) for x in kitchen.OBSERVATIONS if isinstance(x, playalike.Choice)}


def log_file() -> Path:
    return LOG


@cache
def log() -> playalike.Plays:
    return playalike.read(LOG)


def referee(
    clones: Mapping[str, playalike.Player],
    seed: int,
    auc: bool = True,
    episodes: Collection[str] | None = None,
) -> dict[str, float]:
    """`soups` as a share of the people's, the same under each layout's name, and the detector's `auc`.

    With `episodes`, only those matches are played, and there is no `auc`.
    """
    people = (
        replay_people()
        if episodes is None
        else replay_people().filter(pl.col("episode").is_in(list(episodes)))
    )
    starts = people.filter(step=0).select("player", "seat", "setup.layout").iter_rows()
    seats = [playalike.Seat(player, seat, {"layout": layout}) for player, seat, layout in starts]
    seating = Seating(clones, seats, seed)
    played = play_matches(people, lambda _, seen: seating.act(seen)["move"], seating.outcome)
    soups, theirs = _soups(played), _soups(people)
    figures = {"soups": sum(soups.values()) / sum(theirs.values())}
    figures |= {layout: soups[layout] / theirs[layout] for layout in layouts.LAYOUTS if layout in theirs}
    return figures | ({"auc": fresh_auc(people, played, seed)} if auc and episodes is None else {})


def log_loss(seed: int) -> float:
    """On the last fifth of each player's decisions in each match."""
    clones = playalike.clone(log(), split="tail", finish=False, minutes=0, seed=seed)
    return clones.quality["held_out"]["scores"]["clone"]["log_loss"]["value"]


@cache
def _recorded() -> pl.DataFrame:
    return pl.read_parquet(LOG).sort("episode", "step", "seat")


@cache
def replay_people() -> pl.DataFrame:
    """The people's inputs through the very code that the clones' go through. That must give the log."""
    moves = _recorded().pivot(["episode", "seat"], index="step", values="act.move").drop("step")
    moves = moves.fill_null("stay").to_numpy().astype(str)
    played = play_matches(_recorded(), lambda step, _: moves[step], lambda *_: None)
    if not played.select(_recorded().columns).equals(_recorded()):
        raise AssertionError(f"Replaying the people's inputs does not give {LOG.name}.")
    return played


def play_matches(
    recorded: pl.DataFrame,
    decide: Callable[[int, Columns], np.ndarray],
    tell: Callable[[np.ndarray, Columns], None],
) -> pl.DataFrame:
    """Every match for as long as the people played it, as a table like the log with `obs.own_use`."""
    game, starts = Kitchen(), recorded.filter(step=0)
    setups = [{"layout": layout} for layout in starts.filter(seat=0)["setup.layout"]]
    state, steps = game.start(setups, np.zeros(len(setups), int)), []
    for step in range(recorded["step"].max() + 1):
        seen = _raw_words(state)
        moves = decide(step, seen)
        codes = (moves[:, None] == MOVES).argmax(axis=1)
        outcome = game.step(state, codes.reshape(-1, 2, 1))
        tell(outcome.rewards.ravel(), {"move": moves.reshape(-1, 2)[:, ::-1].ravel()})
        steps.append(
            {f"obs.{name}": values for name, values in seen.items()}
            | {"act.move": moves, "reward": outcome.rewards.ravel().astype(int)}
            | {"fumbled": _fumbled(outcome.events, len(setups)), "step": np.full(len(moves), step)}
        )
    played = pl.DataFrame({name: np.concatenate([step[name] for step in steps]) for name in steps[0]})
    played = played.hstack(pl.concat([starts.select("episode", "seat")] * len(steps)))
    keys = recorded.select("episode", "step", "seat", "player", "kind", "setup.layout")
    played = keys.join(played, on=("episode", "step", "seat"), maintain_order="left")
    return played.with_columns(pl.when("fumbled").then(pl.lit("nothing")).alias("obs.own_use"))


def _fumbled(events: np.ndarray, matches: int) -> np.ndarray:
    """The seats that interacted to no effect."""
    fumbles, fumbled = events[events["kind"] == rules.NO_USE], np.zeros((matches, 2), bool)
    fumbled[fumbles["match"], fumbles["seat"]] = True
    return fumbled.ravel()


def _raw_words(state: np.ndarray) -> Columns:
    codes = kitchen.raw_state(state)
    return {name: _WORDS[name][codes[name]] if name in _WORDS else codes[name] for name in codes}


def _soups(played: pl.DataFrame) -> dict[str, int]:
    return dict(played.filter(seat=0).group_by("setup.layout").agg(pl.col("reward").sum()).iter_rows())

"""People's raw Overcooked matches go through a match manager, until one seat is handed to a stand-in."""

import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl

import playalike
from benchmarks.common import Table, format_figure
from benchmarks.fresh_detector import fresh_auc
from benchmarks.raw import overcooked
from benchmarks.raw.seating import Columns, Seating
from playalike.live.manager import MatchManager

FOLDS, EARLIEST, LATEST, WINDOW = 3, 200, 600, 200
MOST_MISS, MOST_AUC = 0.2, 0.72
GAME, SEATS = "raw kitchen", (0, 1)
OWN, POPULATION, PARTNER = (
    "the player's live clone",
    "the population's clone",
    "the player's own default clone",
)


def split_pairs(people: pl.DataFrame) -> list[list[str]]:
    """The episodes of each fold. No pair is in two."""
    pairs = people.group_by("episode").agg(pair=pl.col("player").min())
    folds = pairs.with_columns(fold=pl.col("pair").rank("dense") % FOLDS).sort("fold", "episode")
    return [part["episode"].to_list() for part in folds.partition_by("fold")]


def open_match(manager: MatchManager, first: pl.DataFrame, players: list[str], kinds: list[str]) -> None:
    opening = {"type": "open", "match": first["episode"][0], "game": GAME, "players": players, "kinds": kinds}
    manager.handle(opening | {"setup": {"layout": first["setup.layout"][0]}}, manager)


def teach(manager: MatchManager, people: pl.DataFrame) -> None:
    """Their matches are played through it, and it learns and practises as it would for any game."""
    names = overcooked.log().spec.names("obs")
    with manager.trainer.paused():
        for match in people.partition_by("episode"):
            open_match(manager, match, match["player"][:2].to_list(), ["human"] * 2)
            seen = match.select(pl.col(f"obs.{name}").alias(name) for name in names).to_dicts()
            moves, news, name = (
                match["act.move"].to_list(),
                [None, None, *match["reward"]],
                match["episode"][0],
            )
            for row in range(0, len(match), 2):
                seats = [
                    {"observation": seen[at], "action": {"move": moves[at]}, "reward": news[at]}
                    for at in (row, row + 1)
                ]
                manager.handle({"type": "tick", "match": name, "step": row // 2, "seats": seats}, manager)
            manager.handle(
                {"type": "close", "match": name, "seats": [{"reward": r} for r in news[-2:]]}, manager
            )
    manager.trainer.wait(3600)


def with_drops(people: pl.DataFrame) -> pl.DataFrame:
    """Each match twice, with the step at which one seat or the other drops out."""
    episodes, copies = people["episode"].unique().sort(), []
    for seat in SEATS:
        steps = np.random.default_rng(seat).integers(EARLIEST, LATEST, len(episodes))
        copy = people.join(
            pl.DataFrame({"episode": episodes, "drop": steps}), "episode", maintain_order="left"
        )
        copies.append(
            copy.with_columns(match="episode", episode=pl.format(f"{{}} {seat}", "episode"), dropped=seat)
        )
    return pl.concat(copies).sort("episode", "step", "seat")


def hand_over(manager: MatchManager, drops: pl.DataFrame, clones: playalike.Clones, who: str) -> pl.DataFrame:
    """Until the drop both seats repeat the people's inputs. Then the partner is played by `clones`."""
    starts, rewards = drops.filter(step=0), np.full(drops.filter(step=0).height, None)
    recorded = drops.pivot(["episode", "seat"], index="step", values="act.move").drop("step")
    recorded, drop_steps = recorded.fill_null("stay").to_numpy().astype(str), starts["drop"].to_numpy()
    seats = [
        playalike.Seat(p, n, {"layout": x})
        for p, n, x in starts.select("player", "seat", "setup.layout").rows()
    ]
    partners, matches = Seating(clones, seats, 0), starts.partition_by("episode") if who != PARTNER else []
    for match in matches:
        # Only the one who will drop out is learnt, under a name of which the store knows nothing.
        kinds = ["human" if who == OWN and seat == match["dropped"][0] else "bot" for seat in SEATS]
        open_match(manager, match, [f"{who} {match['episode'][0]} {seat}" for seat in SEATS], kinds)
    places = [(match["episode"][0], match["drop"][0], match["dropped"][0]) for match in matches]

    def decide(step: int, seen: Columns) -> np.ndarray:
        moves = partners.act(seen, {"move": recorded[step]}, step < drop_steps)["move"]
        observations = pl.DataFrame(dict(seen)).to_dicts()
        for number, (name, drop, dropped) in enumerate(places):
            rows = range(2 * number, 2 * number + 2)
            entries = [
                {"observation": observations[at], "action": {"move": str(moves[at])}, "reward": rewards[at]}
                for at in rows
            ]
            if step >= drop:
                entries[dropped]["action"] = None
            reply = manager.handle({"type": "tick", "match": name, "step": step, "seats": entries}, manager)
            if step >= drop:
                moves[rows[dropped]] = reply["seats"][dropped]["action"]["move"]
            if step == drop:
                manager.trainer.quick.wait(60)
        return moves

    def tell(earned: np.ndarray, others: Columns) -> None:
        rewards[:] = earned.tolist()
        partners.outcome(earned, others)

    played = overcooked.play_matches(drops, decide, tell)
    for name, *_ in places:
        manager.handle({"type": "close", "match": name}, manager)
    return played.hstack(drops.select("match", "drop", "dropped"))


def after_drops(table: pl.DataFrame) -> pl.DataFrame:
    return table.filter(pl.col("step") >= pl.col("drop"), pl.col("seat") == pl.col("dropped"))


def judge(people: pl.DataFrame, played: pl.DataFrame) -> tuple[float, str]:
    """The AUC of a detector that shares no code with ours, and that of our judge."""
    columns = pl.read_parquet_schema(overcooked.LOG)
    theirs, own = (
        playalike.read(side.select(*columns).with_columns(kind=pl.lit(kind)))
        for side, kind in ((people, "human"), (played, "bot"))
    )
    verdict = playalike.judge_bots(own, against=theirs, window=WINDOW)
    by_match = (side.with_columns(episode="match") for side in (people, played))
    return fresh_auc(*by_match, 0), format_figure(verdict["detectors"][0]["window_auc"])


def run() -> Table:
    people, clones = overcooked.replay_people(), playalike.clone(overcooked.log())
    drops, played = with_drops(people), {OWN: [], POPULATION: [], PARTNER: []}
    for episodes in split_pairs(people):
        with tempfile.TemporaryDirectory() as folder, closing(MatchManager(Path(folder))) as manager:
            teach(manager, people.filter(~pl.col("episode").is_in(episodes)))
            with manager.trainer.shared.learning.paused():
                for who, tables in played.items():
                    tables.append(
                        hand_over(manager, drops.filter(pl.col("match").is_in(episodes)), clones, who)
                    )
    table = Table(("the rest of the match by", "soups", "AUC, separate detector", "AUC, our judge", "target"))
    real = after_drops(drops)
    for who, tables in played.items():
        rest = after_drops(pl.concat(tables))
        soups, (auc, ours) = rest["reward"].sum() / real["reward"].sum(), judge(real, rest)
        target = f"within {MOST_MISS:.0%}; {MOST_AUC} (aim 5%; 0.60)" if who == OWN else ""
        table.add(who, f"{soups:.0%}", f"{auc:.2f}", ours, target)
        table.require(who != OWN or (abs(soups - 1) <= MOST_MISS and auc <= MOST_AUC), "handing a seat over")
    return table

"""Made-up logs in which a detector could go by circumstances, or by how an angle was logged."""

import polars as pl

import playalike
from benchmarks.common import Table
from benchmarks.data import CASES

SKEWED = {
    "detector-map": "on a map where only bots had played",
    "detector-opponent": "who met a bot",
    "detector-zero-reward": "who scored nothing, as the bots did",
}
MOST_ACCUSED, LEAST_CAUGHT, ANGLE_GAP = 3, 0.9, 0.02
RENAMINGS, MOST_MOVED = 20, 0.02


def run() -> Table:
    table = Table(("measure", "result", "target"))
    for case, who in SKEWED.items():
        known, new = (playalike.read(CASES / case / f"{name}.csv.gz") for name in ("train", "people"))
        detector = playalike.train_detector(known)
        people = detector.score(new).accounts.filter(pl.col("player").str.starts_with("new"))
        accused, unsure = ((people["verdict"] == verdict).sum() for verdict in ("bot", "not enough to say"))
        table.add(
            f"people {who}", f"{accused} of {len(people)} accused, {unsure} with no verdict", "3 or fewer"
        )
        table.require(accused <= MOST_ACCUSED, f"{case}: few accused")
        inputs = playalike.read(known.table.select("episode", "step", "seat", "player", "kind", "^act\\..*$"))
        caught, alone = (
            trained.training["rungs"][-1]["caught"]["value"]
            for trained in (detector, playalike.train_detector(inputs))
        )
        table.add(
            "bots caught in that log", f"{caught:.0%}; from a log of inputs alone, {alone:.0%}", "90% of that"
        )
        table.require(caught >= LEAST_CAUGHT * alone, f"{case}: bots still caught")

    aiming = CASES / "absolute-aim" / "log.csv.gz"
    yaw, turn = (
        playalike.train_detector(playalike.read(aiming, action=column)).training["performance"]["auc"][
            "value"
        ]
        for column in ("yaw", "turn")
    )
    table.add("AUC from an angle, and from its change", f"{yaw:.3f}, {turn:.3f}", "within 0.02")
    table.require(abs(yaw - turn) <= ANGLE_GAP, "the same AUC from an angle as from its change")

    moved = _moved_by_renaming(playalike.read(CASES / "detector-map" / "train.csv.gz").table)
    table.add(
        f"how far {RENAMINGS} renamings of players and matches move the judge's score", f"{moved:g}", "0.02"
    )
    table.require(moved <= MOST_MOVED, "names do not move the score")
    return table


def _moved_by_renaming(log: pl.DataFrame) -> float:
    """Half of the people are called bots, so that the score rests on luck as much as it can."""
    people = log.filter(kind="human")
    half = pl.col("player").is_in(people["player"].unique().sort()[:8].implode())
    people = people.with_columns(kind=pl.when(half).then(pl.lit("bot")).otherwise("kind"))
    scores = [
        playalike.judge_bots(
            playalike.read(people.with_columns(pl.col("player", "episode").hash(seed).cast(pl.String)))
        )["detectors"][0]["window_auc"]["value"]
        for seed in range(RENAMINGS)
    ]
    return 2 * (max(scores) - min(scores))

"""The fingerprints of Mola Bogdan, Mozgovoy, Ito and Rikimaru, compared within and between accounts.

A fingerprint is the share of each action, or of each pair of consecutive actions.
"""

from typing import Literal

import numpy as np
import polars as pl

from playalike.core.arrays import Floats, Ints
from playalike.judge.evidence import PERSON, SHORTEST, Evidence, rank_by_frequency
from playalike.judge.findings import Fingerprinted, Fingerprints
from playalike.judge.identity.situational import measure_departures
from playalike.judge.windows import Windows

Kind = Literal["single", "pairs", "situational"]

MOST_SHOWN = 40
MOST_ACCOUNTS, MOST_MATCHES = 1000, 10
"""The averages rest on the accounts with the most play, and on the longest matches of each."""

MOST_CODES = 1089
"""The paper's 33 x 33. Any more are the rarest, which hardly move a cosine."""


def compare_fingerprints(evidence: Evidence) -> Fingerprints:
    """How similar each account is to itself from match to match, and to the other accounts."""
    everyone = evidence.stints.group_by("account", "side", "player").agg(
        pl.col("start").min(), pl.col("stop").max()
    )
    accounts = _pick_busiest(everyone, MOST_ACCOUNTS)
    shown = _pick_busiest(accounts, MOST_SHOWN)
    parts = _split_accounts(evidence, accounts)
    windows, owners = Windows.from_table(parts), parts["account"].to_numpy()
    prints: dict[Kind, Floats] = {
        "single": single_shares(evidence, windows),
        "pairs": pair_shares(evidence, windows),
        "situational": measure_departures(evidence, windows, _usual_rows(evidence)),
    }
    own: dict[Kind, dict[int, float]] = {}
    between: dict[Kind, float | None] = {}
    for kind, vectors in prints.items():
        own[kind], between[kind] = _mean_cosines(vectors, owners)
    halved = set(parts.filter("halved")["account"])
    players = [
        Fingerprinted(
            name=name,
            side="person" if side == PERSON else "candidate",
            consistency={kind: own[kind].get(account) for kind in prints},
            halved=account in halved,
        )
        for account, side, name in shown.select("account", "side", "player").iter_rows()
    ]
    # An account with too little play to compare with itself has the cosine of any vector with itself.
    diagonal = [own["single"].get(account, 1.0) for account in shown["account"]]
    return Fingerprints(
        players=players,
        left_out=len(everyone) - len(shown),
        matrix=_build_matrix(evidence, Windows.from_table(shown), diagonal),
        within={kind: float(np.mean(list(each.values()))) if each else None for kind, each in own.items()},
        between=between,
    )


def _pick_busiest(accounts: pl.DataFrame, most: int) -> pl.DataFrame:
    """The sides take turns to add their account with the most play. People come first, by name."""
    turn = (pl.col("start") - pl.col("stop")).rank("ordinal").over("side")
    return accounts.sort("account").sort(turn, "side").head(most).sort("side", "player")


def _split_accounts(evidence: Evidence, accounts: pl.DataFrame) -> pl.DataFrame:
    """Each account's matches or, where fewer than two are long enough, the two halves of its play."""
    size = pl.col("stop") - pl.col("start")
    matches = (
        evidence.stints.join(accounts, "account", "semi", maintain_order="left")
        .filter(size >= SHORTEST)
        .filter((-size).rank("ordinal").over("account") <= MOST_MATCHES, pl.len().over("account") > 1)
    )
    halved = accounts.join(matches, "account", "anti").filter(size >= SHORTEST)
    middle = pl.col("start") + size // 2
    parts = matches, halved.with_columns(stop=middle), halved.with_columns(start=middle)
    marked = (part.select("account", "start", "stop", halved=part is not matches) for part in parts)
    return pl.concat(marked).sort("start")


def _usual_rows(evidence: Evidence) -> Ints:
    """The people's play, or all play where there are no people."""
    sides = evidence.of_stint("side")
    return np.flatnonzero(sides == sides.min())


def _mean_cosines(vectors: Floats, owners: Ints) -> tuple[dict[int, float], float | None]:
    """The mean cosine within each owner, and between owners. An owner's rows, two or more, are adjacent."""
    if not len(owners):
        return {}, None
    # The cosines of all pairs add up to the squared length of a sum, so no pair need be visited.
    names, starts, sizes = np.unique(owners, return_index=True, return_counts=True)
    vectors = normalise(vectors)
    sums = np.add.reduceat(vectors, starts).astype(float)
    with_themselves = np.add.reduceat((vectors**2).sum(axis=1), starts)
    own = np.clip(((sums**2).sum(axis=1) - with_themselves) / (sizes * (sizes - 1)), -1, 1)
    centres, pairs = sums / sizes[:, None], len(names) * (len(names) - 1)
    between = ((centres.sum(axis=0) ** 2).sum() - (centres**2).sum()) / max(pairs, 1)
    return dict(zip(names.tolist(), own.tolist(), strict=True)), min(float(between), 1.0) if pairs else None


def _build_matrix(evidence: Evidence, accounts: Windows, diagonal: list[float]) -> list[list[float]]:
    single, pairs = normalise(single_shares(evidence, accounts)), normalise(pair_shares(evidence, accounts))
    matrix = np.tril(single @ single.T, -1) + np.triu(pairs @ pairs.T, 1) + np.diag(diagonal)
    rounded: list[list[float]] = matrix.round(4).tolist()
    return rounded


def single_shares(evidence: Evidence, windows: Windows) -> Floats:
    return _count_shares(evidence.whole, windows)


def pair_shares(evidence: Evidence, windows: Windows) -> Floats:
    whole = evidence.whole
    pairs = evidence.previous(whole, 0) * (whole.max() + 1) + whole
    return _count_shares(np.where(evidence.opens, -1, rank_by_frequency(pairs)), windows)


def normalise(vectors: Floats) -> Floats:
    """Scales rows to length 1, so that their products are cosines. A row of zeros stays zero."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled


def _count_shares(codes: Ints, windows: Windows) -> Floats:
    counts = windows.counts(codes, int(np.clip(codes.max() + 1, 1, MOST_CODES)))
    counts /= windows.sizes[:, None]
    return counts

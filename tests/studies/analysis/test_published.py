"""The figures that the papers' tables and a public data set are known to give."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats

from playalike.studies.analysis import simulate
from playalike.studies.analysis.analyse import analyse
from playalike.studies.analysis.simulate import Panel, make_answers

PAIRS = [("human", "state_machine", 22), ("human", "acting_graph", 14), ("acting_graph", "state_machine", 24)]
GUESSES = {"human": (68, 10), "dpbm": (53, 9), "heuristic": (75, 154)}


def test_the_boxing_choices():
    rows = [(a, b, a if turn < count else b) for a, b, count in PAIRS for turn in range(30)]
    first, second, chosen = zip(*rows, strict=True)
    findings = analyse(make_answers("pairwise", first=first, second=second, chosen=chosen))
    pairs = findings["pairwise"]["pairs"]
    assert [(pair["first"], pair["second"], pair["first_chosen"]) for pair in pairs] == PAIRS
    assert [round(pair["p"], digits) for pair, digits in zip(pairs, (3, 3, 4), strict=True)] == [
        0.016,
        0.856,
        0.0014,
    ]
    assert [pair["p_holm"] / pair["p"] for pair in pairs] == pytest.approx([2, 1, 3])
    interval = pairs[0]["rate"]["exact"]
    assert (interval["low"], interval["high"]) == pytest.approx(stats.binomtest(22, 30).proportion_ci())
    # Fourteen of thirty is no difference, and no proof of sameness either.
    assert [pair["comparison"]["conclusion"] for pair in pairs] == ["different", "undecided", "different"]
    ranking = [ranked["condition"] for ranked in findings["pairwise"]["ranking"]]
    assert ranking == ["acting_graph", "human", "state_machine"]
    assert findings["pairwise"]["side_bias"] is None
    assert findings["counts"]["judges"] is None


@pytest.mark.parametrize(
    ("design", "trials", "expected"),
    [
        ("matching", 2, [("M1", 10, 2.00, 1.41), ("M2", 10, 5.00, 1.58)]),
        ("grouping", 1, [("G1", 10, 2.09, 1.25), ("G2", 15, 7.50, 1.88)]),
    ],
)
def test_the_chance_scores(design, trials, expected):
    answers = simulate.sorting(design, Panel(5, trials), 0.3, 0.5, np.random.default_rng(0))
    assert [
        (score["name"], score["out_of"], round(score["chance_mean"], 2), round(score["chance_sd"], 2))
        for score in analyse(answers)["sorting"]["scores"]
    ] == expected


@pytest.mark.parametrize(
    ("name", "means", "friedman", "wilcoxon"),
    [
        ("movement", [4.167, 7.417, 6.917, 5.333, 7.917, 8.583], 54.92, pytest.approx(0.00098, abs=5e-6)),
        ("throws", [2.833, 6.333, 6.500, 3.917, 6.333, 7.417], 48.61, pytest.approx(0.0605, abs=5e-5)),
    ],
)
def test_the_dodgeball_ratings(data, name, means, friedman, wilcoxon):
    table = pl.read_csv(data.parent / "papers" / "tables" / "believability_ratings.csv")
    item = {
        item["item"]: item for item in analyse(make_answers("rating", **table.to_dict()))["rating"]["items"]
    }[name]
    assert [round(rated["rating"]["mean"]["value"], 3) for rated in item["conditions"]] == means
    assert round(item["friedman"]["chi_squared"]["value"], 2) == friedman
    assert item["friedman"]["kendalls_w"] == pytest.approx(friedman / 60, abs=1e-3)
    pairs = {(pair["first"], pair["second"]): pair for pair in item["pairs"]}
    last = pairs["reward_c", "imitation_c"]
    assert (len(pairs), item["points"], last["wilcoxon"]["p"]) == (15, 10, wilcoxon)
    assert last["wilcoxon"]["p_holm"] > last["wilcoxon"]["p"]
    paired = stats.ttest_rel(
        *(table.filter(item=name, condition=side)["rating"] for side in ("reward_c", "imitation_c"))
    )
    assert last["comparison"]["by_judge"]["p"] == pytest.approx(paired.pvalue)


def test_the_substitution_guesses():
    calls = [call for human, bot in GUESSES.values() for call in ["human"] * human + ["bot"] * bot]
    conditions = [name for name, counts in GUESSES.items() for _ in range(sum(counts))]
    found = analyse(make_answers("substitution", condition=conditions, call=calls))["substitution"]
    overall, (clone, heuristic, bots) = found["overall"], found["pairs"]
    assert round(overall["chi_squared"]["value"], 2) == 100.56
    assert round(overall["chi_squared_yates"]["value"], 2) == 97.11
    assert (round(overall["cramers_v"], 2), round(overall["v_yates_per_df"], 2)) == (0.52, 0.36)
    assert [round(clone["chi_squared_yates"][key], 3) for key in ("value", "p")] == [0.002, 0.966]
    assert [round(clone["wald"][key], 3) for key in ("value", "low", "high")] == [0.017, -0.079, 0.113]
    assert [
        (round(pair["chi_squared_yates"]["value"], 2), round(pair["phi_yates"], 2))
        for pair in (heuristic, bots)
    ] == [(67.10, 0.47), (52.95, 0.43)]
    assert [pair["comparison"]["conclusion"] for pair in found["pairs"]] == [
        "undecided",
        "different",
        "different",
    ]


def test_newcombes_worked_example():
    calls = ["human"] * 56 + ["bot"] * 14 + ["human"] * 48 + ["bot"] * 32
    found = analyse(make_answers("substitution", condition=["a"] * 70 + ["b"] * 80, call=calls))[
        "substitution"
    ]
    interval = found["pairs"][0]["comparison"]["difference"]
    assert (round(interval["low"], 4), round(interval["high"], 4)) == (0.0524, 0.3339)


def test_verdicts_on_a_language_model(data):
    games = pl.read_csv(data / "llm-repeated-games" / "repgames.csv").unique(["id", "game"]).sort("opponent")
    calls = games["guess"].replace({"Human": "human", "LLM": "bot"})
    answers = make_answers("substitution", judge=games["id"], condition=games["opponent"], call=calls)
    findings = analyse(answers)
    rates = [(each["name"], each["rate"]) for each in findings["substitution"]["conditions"]]
    assert [
        (name, rate["count"], rate["total"], round(rate["share"]["value"], 3)) for name, rate in rates
    ] == [
        ("Base", 52, 122, 0.426),
        ("Prompted", 83, 150, 0.553),
    ]
    assert findings["counts"]["judges"] == 136
    assert findings["substitution"]["pairs"][0]["comparison"]["basis"] == "by_judge"
    assert any("No condition is known to be of people" in warning for warning in findings["warnings"])
    # Saying everything five times adds nothing, though a plain test thinks it does.
    repeated = analyse(replace(answers, table=pl.concat([answers.table] * 5)))
    once, often = (each["substitution"]["pairs"][0]["comparison"] for each in (findings, repeated))
    assert often["by_judge"] == pytest.approx(once["by_judge"])
    assert often["plain"]["p"] < once["plain"]["p"] / 100

import html
import re
from dataclasses import replace

import polars as pl
import pytest
from studies.made_up_answers import HOSTILE, findings_of, made_up

from playalike.studies.analysis import apa
from playalike.studies.analysis.simulate import make_answers
from playalike.studies.analysis.summary import write_headline, write_results_section, write_summary
from playalike.studies.answers import ANSWERS, DESIGNS, Answers
from playalike.studies.results import render_report
from playalike.studies.tables.reading import read_answers

DEBRIS = re.compile(r"\b(None|nan|inf|Undefined)\b")
SAMENESS = re.compile(r"passed for|equivalent|equally|equivalence was shown")


def text_of(findings):
    bare = re.sub(r"<(script|style)\b.*?</\1>|<[^>]*>", " ", render_report(findings), flags=re.DOTALL)
    return " ".join(html.unescape(bare).split())


def all_words(findings):
    return " ".join([write_headline(findings), *write_summary(findings), *write_results_section(findings)])


def choices(person, bot, first_kind="human"):
    chosen = ["ana"] * person + ["fsm"] * bot
    return findings_of(
        make_answers(
            "pairwise", chosen=chosen, first="ana", second="fsm", first_kind=first_kind, second_kind="bot"
        )
    )


@pytest.fixture
def show(page):
    def open_report(findings, width=1200):
        page.set_viewport_size({"width": width, "height": 800})
        page.set_content(render_report(findings))
        return page

    return open_report


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ((25, 5), "Judges told “fsm” from people"),
        ((5, 25), "“fsm” seemed more human than people"),
        ((15, 15), "Whether “fsm” can pass for people is undecided"),
        ((300, 300), "“fsm” passed for people"),
        ((2700, 2300), "“fsm” came close to people"),
        ((300, 300, "simulated"), "“fsm” passed for simulated players"),
        ((5, 25, "bot"), "“fsm” seemed more human than “ana”"),
        ((15, 15, "bot"), "It is undecided which condition seems the most human"),
        ((300, 300, "bot"), "The conditions seemed equally human, to within the margin"),
    ],
)
def test_the_headline(counts, expected):
    assert write_headline(choices(*counts)) == expected


def test_a_bot_passes_only_on_every_item():
    people = made_up("rating").table.filter(condition="people")
    table = pl.concat([people, people.with_columns(condition=pl.lit("clone"), kind=pl.lit("bot"))])
    table = table.with_columns(pl.col("rating").shuffle(seed=0), clip=pl.lit(None, pl.String))
    lower = pl.when(pl.col("condition") == "clone").then(1.0).otherwise("rating").alias("rating")
    both = pl.concat([table, table.with_columns(lower, item=pl.lit("aim"))])
    assert write_headline(findings_of(made_up("rating", table=table))) == "“clone” passed for people"
    assert write_headline(findings_of(made_up("rating", table=both))) == "Judges told “clone” from people"


def test_the_headline_of_a_sorting_study():
    assert write_headline(findings_of(made_up("matching"))) == (
        "Judges did better than chance at telling players apart and at telling people from bots"
    )


def test_only_an_equivalence_test_says_that_two_are_alike():
    few = all_words(choices(15, 15))
    assert "not significant, p > .999, but nor was equivalence shown" in few
    assert not SAMENESS.search(few)
    assert "equivalence was shown, TOST p < .001" in all_words(choices(300, 300))


def test_a_lead_is_told_from_the_side_of_the_leader():
    calls = ["human"] * 10 + ["bot"] * 30 + ["human"] * 30 + ["bot"] * 10
    found = findings_of(
        make_answers("substitution", condition=["a"] * 40 + ["b"] * 40, call=calls, kind="bot")
    )
    assert re.search(
        r"from “a” up to “b” is 50 \(2\d to 6\d\) percentage points: a significant", write_summary(found)[1]
    )


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("pairwise_choices", ["22 of 30 comparisons", "exact binomial p = .016", "p = .856"]),
        ("believability_ratings", ["χ²(5, N = 12) = 54.92, p < .001", "“imitation_c” (M = 8.58, SD = 0.90)"]),
        ("substitution_guesses", ["χ²(2, N = 369) = 100.56", "χ²(1, N = 140) = 0.002, p = .966", "φ = .47"]),
    ],
)
def test_the_papers_figures_are_in_the_results(data, file, expected):
    results = " ".join(
        write_results_section(findings_of(read_answers(data.parent / f"papers/tables/{file}.csv")))
    )
    assert [text for text in expected if text not in results] == []


def test_apa_numbers():
    assert [apa.p(p) for p in (0.0004, 0.0496, 1)] == ["p < .001", "p = .050", "p > .999"]
    assert [apa.bounded(value) for value in (-0.456, 0.999, 0, -0.001)] == ["−.46", "1.00", ".00", ".00"]
    assert apa.statistic("t", {"value": -2.345678, "df": 6.84, "p": 0.05}) == "t(6.8) = −2.35, p = .050"


@pytest.mark.parametrize("judges", [1, 3, 40])
@pytest.mark.parametrize("design", DESIGNS)
def test_a_page_has_no_debris(design, judges):
    text = text_of(findings_of(made_up(design, judges)))
    assert not DEBRIS.search(text)
    assert "A results section" in text
    assert "simulated" not in text


@pytest.mark.parametrize("design", DESIGNS)
def test_a_single_answer_makes_a_page(design):
    answers = made_up(design)
    text = text_of(findings_of(replace(answers, table=answers.table.head(1))))
    assert not DEBRIS.search(text)
    assert "1 judge" in text


def test_a_dry_run_and_simulated_people_are_said_everywhere():
    answers = made_up("rating", is_dry_run=True)
    found = findings_of(
        replace(answers, table=answers.table.with_columns(pl.col("kind").replace("human", "simulated")))
    )
    assert write_headline(found).startswith("Dry run: ")
    for text in (" ".join(write_summary(found)), write_results_section(found)[0], text_of(found)):
        assert "judges were simulated" in text
        assert "scripted imitations" in text


@pytest.mark.parametrize("design", DESIGNS)
def test_names_stay_text_and_fit_a_phone(show, design):
    answers, name = made_up(design, title=HOSTILE), HOSTILE + "w" * 60
    names = [
        column for column in answers.table.columns if column in ("condition", "first", "second", "chosen")
    ]
    table = answers.table.with_columns(pl.col(names).replace({"clone": name, "bot": name}))
    page = show(findings_of(replace(answers, table=table)), width=360)
    assert page.locator("img").count() == 0
    assert name in page.inner_text("#findings")
    assert page.locator(".chart").count() == page.locator(".chart > svg").count()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_an_interval_is_drawn_against_the_margin(show):
    page = show(choices(300, 300))
    margin, inner = (page.locator(f".track .{part}").first.bounding_box() for part in ("margin", "inner"))
    assert inner["width"] / margin["width"] == pytest.approx(0.34, abs=0.02)
    assert inner["x"] + inner["width"] / 2 == pytest.approx(margin["x"] + margin["width"] / 2, abs=1)


@pytest.mark.parametrize("stated", [0, 2])
def test_a_reason_that_names_no_clip_counts_for_neither_verdict(show, stated):
    pair = {"first": "ana", "second": "fsm", "chosen": "ana", "first_kind": "human", "second_kind": "bot"}
    rows = [pair | {"reason": "The other kept repeating itself"}] * 5
    rows += [pair | {"reason": "Too repetitive", "reason_for": "bot"}] * stated
    found = findings_of(Answers("pairwise", pl.DataFrame(rows, ANSWERS["pairwise"])))
    (theme,) = found["pairwise"]["reasons"]["themes"]
    assert [theme[key] for key in ("human", "bot", "unstated", "unstated_right")] == [0, stated, 5, 5]
    results = " ".join(write_results_section(found))
    assert "verdicts of “human”" not in results
    assert ("Right verdicts of “bot” most often cited repetition (2)." in results) == bool(stated)
    assert "For 5 reasons, the judge did not say which clip was meant" in results
    page = show(found, width=360)
    groups = ["Why it is human", "Why it is a bot"] * bool(stated) + ["Not said which"]
    assert page.locator(".themes .groups th").all_text_contents() == groups
    assert page.locator(".themes tbody td").all_inner_texts()[-3:] == ["5", "5", "0"]
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_reasons_are_searched_and_the_results_copied(show):
    found = findings_of(made_up("pairwise"))
    page = show(found)
    page.get_by_role("searchbox").fill("too accurate")
    assert set(page.locator(".said tbody th").all_inner_texts()) == {"Too accurate"}
    page.get_by_role("button", name="Copy").click()
    assert (
        page.evaluate("getSelection().toString()").split() == " ".join(write_results_section(found)).split()
    )

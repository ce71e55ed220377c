"""Sorts the reasons that judges give into themes, by keyword, and counts them."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from playalike.core.errors import InputError
from playalike.studies.analysis.findings import Reason, Reasons, ThemeCount
from playalike.studies.answers import BOT, HUMAN, Answers, Schema

Rules = Mapping[str, Sequence[str]]
"""The keywords of each theme: whole words or phrases, with `*` at the end for any ending."""

_DENIAL = (
    r"(?:not|no|never|cannot|without|hardly|rarely|barely|less|lack\w*|(?:is|was|were|do|does|did|ca)nt)"
)
_FILLER = (
    "very that so as too quite really always ever at all a an of any much many more single be seem seemed"
)
_NOT = rf"{_DENIAL}(?: (?:{_FILLER.replace(' ', '|')}|look\w*|ma[kd]e\w*)){{0,3}}"
"""What the word "not" in a keyword stands for, so that "not accurate" finds "wasn't very accurate"."""
_UNSPACED = "([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff])"
"""Scripts with no spaces between words, in which each character counts as one."""

_KEYWORDS = {
    "repetition": "repeat*, repetit*, same, spam*, pattern*, predictable, loop*, over and over, not vari*",
    "speed": "fast*, quick*, slow*, speed*, react*, respon*, reflex*, instant*, immediate*, delay*, hesita*",
    "accuracy": "accura*, precis*, perfect*, flawless*, exact*, not miss*, not mistake*, not error*",
    "inaccuracy": "inaccura*, imprecis*, imperfect*, not accura*, not precis*, not perfect*, miss, missed, "
    "misses, missing, mistake*, error*, sloppy, clums*",
    "variety": "variet*, varied, varies, vary*, variation*, different, divers*, mix*, unpredictable, "
    "not predictable, not repe*",
    "strategy": "strateg*, tactic*, plan, plans, plann*, adapt*, bait*, feint*, countered, anticipat*",
    "result": "win, wins, winn*, won, lose*, losing, lost, beat*, defeat*, knock*, ko, score*, result*",
}
THEMES = {theme: keywords.split(", ") for theme, keywords in _KEYWORDS.items()}
"""Nakazawa's seven themes. The keywords are ours."""

TAGGED: Schema = {
    **dict.fromkeys(("judge", "trial", "reason", "theme", "verdict"), pl.String),
    **dict.fromkeys(("is_right", "is_corrected"), pl.Boolean),
}


def make_theme_finder(rules: Rules) -> Callable[[str], list[str]]:
    """Gives a text's themes, in the order of the rules. A keyword inside a longer one does not count."""
    patterns = [
        (theme, _compile_keyword(theme, keyword)) for theme, keywords in rules.items() for keyword in keywords
    ]

    def themes_of(text: str) -> list[str]:
        plain = f" {normalise_text(text)} "
        hits = {(theme, *hit.span()) for theme, pattern in patterns for hit in pattern.finditer(plain)}
        spans = {(start, end) for _, start, end in hits}
        found = {
            theme
            for theme, start, end in hits
            if not any(left <= start and end <= right for left, right in spans - {(start, end)})
        }
        return [theme for theme in rules if theme in found]

    return themes_of


def normalise_text(text: str) -> str:
    """Drops case and accents, and puts a single `.` for whatever ends a clause."""
    letters = (letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    plain = re.sub(r"n['’]t\b", " not", "".join(letters).casefold())
    plain = re.sub(_UNSPACED, r" \1 ", re.sub(r"[.,;:!?\n]+", " . ", plain))
    return " ".join(re.findall(r"[^\W_]+|\.", plain))


def _compile_keyword(theme: str, keyword: str) -> re.Pattern[str]:
    stem = keyword.strip().removesuffix("*")
    words = normalise_text(stem).split()
    if "*" in stem or not set(words) - {"."}:
        raise InputError(
            f'The theme "{theme}" has the keyword "{keyword}". '
            "Write a word or a phrase, with * only at its end."
        )
    body = " ".join(_NOT if word == "not" and len(words) > 1 else re.escape(word) for word in words)
    ending = r"\w*" if keyword.strip().endswith("*") else ""
    return re.compile(f"(?<= ){body}{ending}(?= )")


class ReasonKey(NamedTuple):
    """Identifies one reason."""

    judge: str | None
    trial: str | None
    reason: str


Corrections = Mapping[ReasonKey, Sequence[str]]
"""The themes that the researcher gave, in place of the automatic ones. They may be none."""


def list_reasons(answers: Answers) -> pl.DataFrame:
    """A row for each reason that was given, with the columns of `ReasonKey`, `verdict` and `is_right`."""
    first_is_bot, second_is_bot = pl.col("first_kind") == BOT, pl.col("second_kind") == BOT
    chose_first = pl.col("chosen") == pl.col("first")
    return answers.table.filter(pl.col("reason").str.contains(r"\S")).select(
        *ReasonKey._fields,
        verdict="reason_for",
        is_right=pl.when(first_is_bot != second_is_bot).then(chose_first == second_is_bot),
    )


def tag_reasons(answers: Answers, rules: Rules, corrections: Corrections) -> pl.DataFrame:
    """A row for each reason and theme, of a pairwise study. A reason with no theme has one row, with null."""
    themes_of, rows = make_theme_finder(rules), []
    for judge, trial, reason, verdict, is_right in list_reasons(answers).iter_rows():
        corrected = corrections.get(ReasonKey(judge, trial, reason))
        themes: Sequence[str | None] = themes_of(reason) if corrected is None else corrected
        for theme in themes or [None]:
            rows.append((judge, trial, reason, theme, verdict, is_right, corrected is not None))
    return pl.DataFrame(rows, TAGGED, orient="row")


def count_reasons(rows: pl.DataFrame) -> Reasons | None:
    """`rows` has a row for each reason and theme."""
    rows = rows.drop_nulls("reason")
    if rows.is_empty():
        return None
    # With no judge or trial to tell them apart, the same words twice are two reasons.
    keys = ("judge", "trial", "reason", "verdict", "is_right")
    reasons = rows.group_by(
        *keys, pl.int_range(pl.len()).over(*keys, "theme").alias("repeat"), maintain_order=True
    )
    texts = [
        Reason(
            judge=row["judge"],
            trial=row["trial"],
            text=row["reason"],
            themes=row["theme"],
            verdict=row["verdict"],
            is_right=row["is_right"],
            is_corrected=row["is_corrected"],
        )
        for row in reasons.agg(pl.col("theme").drop_nulls(), pl.col("is_corrected").any()).to_dicts()
    ]
    themes = {theme for text in texts for theme in text["themes"]}
    counts = [_count_theme(theme, [text for text in texts if theme in text["themes"]]) for theme in themes]
    return Reasons(
        themes=sorted(counts, key=lambda count: (-count["total"], count["theme"])),
        total=len(texts),
        without_theme=sum(not text["themes"] for text in texts),
        without_verdict=sum(text["verdict"] is None for text in texts),
        corrected=sum(text["is_corrected"] for text in texts),
        texts=texts,
    )


def _count_theme(theme: str, texts: list[Reason]) -> ThemeCount:
    human, bot, unstated = (
        [text["is_right"] for text in texts if text["verdict"] == call] for call in (HUMAN, BOT, None)
    )
    return ThemeCount(
        theme=theme,
        total=len(texts),
        human=len(human),
        bot=len(bot),
        human_right=human.count(True),
        human_wrong=human.count(False),
        bot_right=bot.count(True),
        bot_wrong=bot.count(False),
        unstated=len(unstated),
        unstated_right=unstated.count(True),
        unstated_wrong=unstated.count(False),
    )

"""The page on a bot's rounds against the detector."""

from playalike.judge.findings import Improvement
from playalike.report import charts, words
from playalike.report.page import Summary, render_page

CLEAR_FALL = 0.1


def summarise(found: Improvement) -> Summary:
    before, after, held_out = found["before"], found["after"], found["held_out"]
    fall, (low, high) = before["auc"]["value"] - after["auc"]["value"], held_out["band"]
    people = "simulated players" if found["is_simulated"] else "people"
    interval = f" ({ends})" if (ends := words.interval(after["auc"], _auc)) else ""
    band = f"the band of {words.amount(low)} to {words.amount(high)}"
    sentences = [
        f"Against {held_out['people']} {people} who took no part, a fresh detector's AUC went from "
        f"{_auc(before['auc']['value'])} to {_auc(after['auc']['value'])}{interval}. "
        "0.5 is a coin toss.",
        f"The bot scores {words.amount(after['score']['value'])} {found['score_name']} a match, "
        f"{'inside' if after['in_band'] else 'outside'} {band}. "
        f"It began at {words.amount(before['score']['value'])}.",
    ]
    if (after["auc"]["low"] or 0) > 0.5 and after["reasons"]:
        sentences.append(f"What most gives it away now: {after['reasons'][0]}")
    if fall >= CLEAR_FALL and (after["auc"]["high"] or 1) >= before["auc"]["value"]:
        sentences.insert(1, f"So few {people} leave room for no gain at all. Record more to be sure of it.")
    if fall < CLEAR_FALL:
        return Summary(
            "The detector finds the bot about as easily as before", tuple(sentences), "same", "bad"
        )
    if not after["in_band"]:
        return Summary(
            "The bot is harder to detect, but its skill is off", tuple(sentences), "off-band", "doubt"
        )
    return Summary(
        "The bot is harder to detect, and plays as well as it should", tuple(sentences), "better", "good"
    )


def render(found: Improvement) -> str:
    rounds, (low, high) = found["rounds"], found["loop"]["band"]
    fooled = {one["number"]: before for one in rounds if (before := one["auc_before"]) is not None}
    band = {"band's top": high, "band's bottom": low}
    return render_page(
        "improvement/page.html",
        found=found,
        summary=summarise(found),
        auc=_auc,
        aucs=charts.rounds(
            [one["auc"] for one in rounds], fooled, {"chance": 0.5}, y="AUC", kept=found["kept"]
        ),
        scores=charts.rounds(
            [one["score"] for one in rounds], {}, band, y=found["score_name"], kept=found["kept"]
        ),
    )


def _auc(value: float) -> str:
    return f"{value:.2f}"

"""One clone's result, in plain words."""

from enum import Enum

from playalike.clones.quality import Metrics, Quality
from playalike.report.evidence import Lead, has_giveaway, lead, near_perfect
from playalike.report.summary import Tone


class Grade(Enum):
    """From best to worst, then those that say nothing."""

    PERSONAL = (
        "Has their style",
        "good",
        "Predicts this player better than the simple rules do, and better than everyone’s clone.",
    )
    SOUND = (
        "Beats simple rules",
        "fair",
        "Predicts this player better than the simple rules do, "
        "but is not shown to do better than a clone of everyone.",
    )
    UNCLEAR = (
        "Too close to call",
        "doubt",
        "May or may not predict better than the simple rules. More play would tell.",
    )
    LEVEL = (
        "No better than simple rules",
        "doubt",
        "Has no lead that matters over the best simple rule, or none over blind guessing.",
    )
    WORSE = ("Worse than simple rules", "bad", "A simple rule predicts this player better.")
    LEAK = (
        "Too good to trust",
        "bad",
        "Nearly perfect, and an observation in the log seems to give the action away.",
    )
    THIN = ("Too little data", "none", "Too little of their play was held out to tell.")
    UNMEASURED = ("Not measured", "none", "None of their play was held out, so the clone is untested.")

    def __init__(self, label: str, tone: Tone, meaning: str) -> None:
        self.label = label
        self.tone = tone
        self.meaning = meaning


_BY_LEAD: dict[Lead, Grade] = {
    "ahead": Grade.SOUND,
    "unclear": Grade.UNCLEAR,
    "slight": Grade.LEVEL,
    "level": Grade.LEVEL,
    "blind": Grade.LEVEL,
    "behind": Grade.WORSE,
    "unknown": Grade.THIN,
}


def grade(standing: Metrics | None, *, giveaway: bool = False) -> Grade:
    if standing is None:
        return Grade.UNMEASURED
    if giveaway and near_perfect(standing):
        return Grade.LEAK
    against_rules = lead(standing, "baseline")
    if (
        against_rules == "ahead"
        and "others" in standing["scores"]
        and lead(standing, "population") == "ahead"
    ):
        return Grade.PERSONAL
    return _BY_LEAD[against_rules]


def grades(quality: Quality) -> dict[str, Grade]:
    """Each player's, by name."""
    giveaway = has_giveaway(quality)
    return {player["name"]: grade(player["held_out"], giveaway=giveaway) for player in quality["players"]}

"""What a study found, in a line."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from playalike.core.errors import counted
from playalike.report import words
from playalike.studies.analysis.contrasts import Contrast, contrasts, named
from playalike.studies.analysis.findings import JudgeScore, StudyFindings

_MOST_NAMES = 2
_STANDINGS = {
    "ahead": "{bots} seemed more human than {people}",
    "equivalent": "{bots} passed for {people}",
    "both": "{bots} came close to {people}",
    "different": "judges told {bots} from {people}",
    "undecided": "whether {bots} can pass for {people} is undecided",
}
_WEAKEST_FIRST = ("different", "undecided", "both", "equivalent", "ahead")


def headline(findings: StudyFindings) -> str:
    compared = contrasts(findings)
    if (sorting := findings["sorting"]) and sorting["scores"]:
        text = _against_chance(sorting["scores"], people(findings))
    elif any(one.bot is not None for one in compared):
        text = _against_people(compared, people(findings))
    else:
        text = _against_each_other(compared) if compared else "there is nothing to compare"
    return f"Dry run: {text}" if findings["is_dry_run"] else text[0].upper() + text[1:]


def people(findings: StudyFindings) -> str:
    return "simulated players" if findings["has_simulated_people"] else "people"


def skill(score: JudgeScore, crowd: str) -> str:
    return "telling players apart" if score["name"] in ("M1", "G1") else f"telling {crowd} from bots"


def _against_people(compared: Sequence[Contrast], crowd: str) -> str:
    """A bot stands where it did worst, so it passes only against all the people and on every item."""
    outcomes, standings = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for one in compared:
        if one.bot is not None:
            conclusion = one.comparison["conclusion"]
            is_ahead = conclusion == "different" and one.order[0] == one.bot
            outcomes[one.bot].append("ahead" if is_ahead else conclusion)
    for bot, found in outcomes.items():
        standings[min(found, key=_WEAKEST_FIRST.index)].append(bot)
    clauses = [
        clause.format(bots=_some(standings[standing], "{} bots"), people=crowd)
        for standing, clause in _STANDINGS.items()
        if standing in standings
    ]
    return "; ".join(clauses)


def _against_each_other(compared: Sequence[Contrast]) -> str:
    differing = [one for one in compared if one.comparison["conclusion"] in ("different", "both")]
    if not differing:
        if all(one.comparison["conclusion"] == "equivalent" for one in compared):
            return "the conditions seemed equally human, to within the margin"
        return "it is undecided which condition seems the most human"
    (best, wins), *runners_up = Counter(one.order[0] for one in differing).most_common(2)
    met = [one for one in compared if best in one.order]
    others = {name for one in compared for name in one.order} - {best}
    if wins == len(met) and {one.order[1] for one in met} == others:
        return f"{named(best)} seemed more human than {_some(sorted(others), 'the other {} conditions')}"
    if all(count < wins for _, count in runners_up):
        return f"{named(best)} seemed the more human in {wins:,} of its {counted(len(met), 'comparison')}"
    return f"the conditions differed in {len(differing):,} of {counted(len(compared), 'comparison')}"


def _against_chance(scores: Sequence[JudgeScore], crowd: str) -> str:
    skills: defaultdict[str, list[str]] = defaultdict(list)
    for score in scores:
        better = "better" if score["comparison"]["difference"]["value"] > 0 else "worse"
        standing = {
            "different": f"did {better} than chance",
            "both": f"did slightly {better} than chance",
            "equivalent": "stayed close to chance",
            "undecided": "",
        }[score["comparison"]["conclusion"]]
        skills[standing].append(f"at {skill(score, crowd)}")
    undecided = skills.pop("", [])
    if not skills:
        return "it is undecided whether judges do better than chance"
    found = words.series([f"{standing} {words.series(names)}" for standing, names in skills.items()])
    return f"judges {found}" + "".join(f"; their skill {name} is undecided" for name in undecided)


def _some(names: Sequence[str], many: str) -> str:
    is_short = len(names) <= _MOST_NAMES
    return words.series([named(name) for name in names]) if is_short else many.format(len(names))

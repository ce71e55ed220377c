"""Which design a table is of, and which of its columns holds what."""

from collections.abc import Mapping

from playalike.core.errors import InputError, listing, unknown
from playalike.io.cells import as_text
from playalike.io.names import fold_name, match_names
from playalike.io.sheet import Sheet
from playalike.studies.answers import ANSWERS, DESIGNS, DRY_RUN, Design
from playalike.studies.tables.kinds import read_kind

COUNTS: Mapping[Design, tuple[str, str]] = {
    "pairwise": ("first_chosen", "second_chosen"),
    "substitution": ("guessed_human", "guessed_bot"),
}
"""The columns of a table that has counted its verdicts already."""
ANSWER: Mapping[Design, str] = {
    "pairwise": "chosen",
    "matching": "paired_with",
    "grouping": "group",
    "rating": "rating",
    "substitution": "call",
}
NEEDED: Mapping[Design, tuple[str, ...]] = {
    "pairwise": ("first", "second"),
    "matching": ("judge", "player"),
    "grouping": ("judge", "player"),
    "rating": ("condition",),
    "substitution": ("condition",),
}
"""The columns needed besides the answer."""
_EXTRA: Mapping[Design, tuple[str, ...]] = {"pairwise": ("count",), "substitution": ("seat", "count")}

# The likeliest name comes first. Each may end in "id" as well.
_USUAL = {
    "judge": "participant subject rater respondent evaluator observer worker prolific_pid pid user id",
    "trial": "match game episode pair session",
    "condition": "opponent opponent_type agent agent_type bot bot_type model system method controller actual "
    "truth treatment group",
    "kind": "actual truth is_bot is_human",
    "call": "guess verdict judgement judgment guessed judged called answer response "
    "guessed_human guessed_bot judged_human judged_bot called_human called_bot",
    "first": "left left_clip clip_a a clip_1 video_a video_1 condition_a condition_1 option_a agent_a",
    "second": "right right_clip clip_b b clip_2 video_b video_2 condition_b condition_2 option_b agent_b",
    "chosen": "choice picked selected preferred winner more_human guess verdict answer response",
    "sureness": "confidence certainty",
    "reason": "why comment explanation justification",
    "first_chosen": "left_chosen a_chosen first_wins",
    "second_chosen": "right_chosen b_chosen second_wins",
    "guessed_human": "judged_human called_human human",
    "guessed_bot": "judged_bot called_bot guessed_machine guessed_ai bot machine ai",
    "count": "freq frequency",
    "seat": "opponent_seat opponent_number",
    "item": "question criterion aspect dimension measure",
    "rating": "score believability human_likeness value answer response",
    "points": "scale_points scale_max",
    "clip": "video stimulus",
}
_AS_JUDGE: Mapping[Design, str] = {"substitution": "player"}
"""In a hosted match the players are the judges."""


def exported_design(sheet: Sheet) -> Design | None:
    """The design whose every column the table has, as our own export does."""
    names = set(map(fold_name, sheet.table.columns))
    return next((design for design in DESIGNS if names >= set(map(fold_name, ANSWERS[design]))), None)


def map_columns(sheet: Sheet, design: Design, stated: Mapping[str, str]) -> dict[str, str]:
    """The file's name for each of ours that it has. A stated name that is empty means that it has none."""
    if (exported := exported_design(sheet)) not in (None, design):
        raise InputError(f"{sheet.name} holds a {exported} study, not {design}. Leave out --design.")
    for ours in stated.keys() - roles(design):
        raise unknown(f"column of a {design} study called", ours, roles(design))
    found = _find_columns(sheet, design, stated)
    if missing := _list_missing(design, found):
        raise InputError(
            f'{sheet.name} has no column for "{missing[0]}". Its columns are {listing(sheet.table.columns)}. '
            f"Rename one, or say which it is with --column {missing[0]}=NAME."
            + _hint_at_layout(design, missing)
        )
    return found


def guess_designs(sheet: Sheet, stated: Mapping[str, str]) -> list[Design]:
    """The designs that the table fits. More than one means that it is ambiguous."""
    if exported := exported_design(sheet):
        return [exported]
    found = {
        design: _find_columns(sheet, design, stated)
        for design in DESIGNS
        if stated.keys() <= set(roles(design))
    }
    fitting = [design for design in found if not _list_missing(design, found[design])]
    if fitting != ["rating", "substitution"]:
        return fitting[:1]
    # "score" and "answer" are common names for other things, so the cells decide.
    if call := found["substitution"].get("call"):
        cells = as_text(sheet.table[call]).drop_nulls().unique()
        if not any(read_kind(call, cell) for cell in cells):
            return ["rating"]
    return fitting if fold_name(found["rating"]["rating"]) == "rating" else ["substitution"]


def unrecognised(sheet: Sheet) -> InputError:
    return InputError(
        f"{sheet.name}: the columns {listing(sheet.table.columns)} fit no design. A pairwise table has "
        "first, second and chosen; a substitution table, condition and call; a rating table, judge, "
        "condition, item and rating, with one rating a row and not a column for each bot or item. "
        "Rename the columns, or give --design and say which is which, as in --column judge=id."
    )


def roles(design: Design) -> list[str]:
    return [*COUNTS.get(design, ()), *ANSWERS[design], *_EXTRA.get(design, ()), DRY_RUN]


def _find_columns(sheet: Sheet, design: Design, stated: Mapping[str, str]) -> dict[str, str]:
    found = {ours: _find_named(sheet, theirs) for ours, theirs in stated.items() if theirs}
    free = {fold_name(name): name for name in reversed(sheet.table.columns) if name not in found.values()}

    def take(ours: str, names: list[str]) -> None:
        spellings = (fold_name(name) + ending for name in names for ending in ("", "id"))
        if ours not in found and ours not in stated and (hit := next(filter(free.get, spellings), None)):
            found[ours] = free.pop(hit)

    counts = COUNTS.get(design, ())
    if ANSWER[design] not in found and fold_name(ANSWER[design]) not in free:
        for ours in counts:
            take(ours, [ours, *_USUAL[ours].split()])
    if not all(ours in found for ours in counts):
        halves = [found.pop(ours) for ours in counts if ours in found]
        free |= {fold_name(name): name for name in halves}
    is_counted = any(ours in found for ours in counts)
    wanted = [ours for ours in roles(design) if ours not in (*counts, ANSWER[design] if is_counted else "")]
    for ours in wanted:
        take(ours, [ours])
    for ours in wanted:
        take(ours, _USUAL.get(ours, "").split())
    take("judge", _AS_JUDGE.get(design, "").split())
    if "condition" in NEEDED[design] and "condition" not in found and "kind" in found:
        found["condition"] = found.pop("kind")
    return found


def _find_named(sheet: Sheet, name: str) -> str:
    if matches := match_names(name, sheet.table.columns):
        return matches[0]
    raise InputError(f"{sheet.name}: {unknown('column', name, sheet.table.columns)}")


def _list_missing(design: Design, found: Mapping[str, str]) -> list[str]:
    is_counted = design in COUNTS and COUNTS[design][0] in found
    needed = NEEDED[design] if is_counted else (*NEEDED[design], ANSWER[design])
    return [ours for ours in needed if ours not in found]


def _hint_at_layout(design: Design, missing: list[str]) -> str:
    if design == "rating":
        return (
            " A table with a column for each bot or item must be made long first: one rating a row, "
            "under judge, condition, item and rating."
        )
    is_countable = design in COUNTS and ANSWER[design] in missing
    return f" Counts go under {' and '.join(COUNTS[design])}." if is_countable else ""

"""Who are the people, who are the candidates, and what their logs have in common."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np
import polars as pl

from playalike.core.arrays import Bools
from playalike.core.errors import InputError, Note, counted, listing, unknown
from playalike.core.plays import Plays
from playalike.core.spec import Choice, Field, Number, Role, Spec
from playalike.io.names import fold_name
from playalike.judge.evidence import BYSTANDER, CANDIDATE, PERSON, Source


def assign_sides(plays: Plays, against: Plays | None) -> tuple[list[Source], list[Note]]:
    """The people are those of `against`, or else those of `plays`; the candidates are the rest of `plays`."""
    people = _find_people(plays)
    if against is None:
        bots = _of_kind(plays, "bot")
        candidates = bots if bots.any() else _of_kind(plays, "simulated") & ~people
        sides = np.select([people, candidates], [PERSON, CANDIDATE], BYSTANDER)
        sources = [Source(plays, sides)]
        left_out = plays.table.filter(sides == BYSTANDER)["player"].n_unique()
    else:
        reference = _find_people(against)
        if not reference.any():
            raise InputError("--against names the people, but every player in that log is a bot.")
        sources = [
            Source(against, np.where(reference, PERSON, BYSTANDER)),
            Source(align_names(plays, against.spec), np.where(people & ~people.all(), BYSTANDER, CANDIDATE)),
        ]
        left_out = 0
    message = f"Not judged: {counted(left_out, 'player')} whose kind is neither a person's nor a bot's."
    return sources, [Note("not-judged", message)] if left_out else []


def without_opponents(sources: list[Source], notes: list[Note]) -> tuple[list[Source], list[Note]]:
    """A bot that the people's log has too is not judged in a match with another candidate.

    It is the same opponent on both sides, as in a rematch, and its play would dilute the verdict.
    """
    if len(sources) == 1:
        return sources, notes
    people, judged = sources
    bots = people.plays.table.group_by("player").agg(is_bot=(pl.col("kind") == "bot").all()).filter("is_bot")
    is_known, is_candidate = pl.col("player").is_in(bots["player"].implode()), pl.col("side") == CANDIDATE
    rows = judged.plays.table.select("episode", "player", side=pl.Series(judged.sides))
    meets_another = (is_candidate & ~is_known).any().over("episode")
    is_opponent = rows.select(is_candidate & is_known & meets_another).to_series()
    if not is_opponent.any():
        return sources, notes
    names = listing(f'"{name}"' for name in rows["player"].filter(is_opponent).unique().sort())
    message = f"Not judged where they meet another candidate, since the reference has them as bots: {names}."
    judged = Source(judged.plays, np.where(is_opponent.to_numpy(), BYSTANDER, judged.sides))
    return [people, judged], [*notes, Note("only-opponents", message)]


def _of_kind(plays: Plays, kind: str) -> Bools:
    return (plays.table["kind"] == kind).to_numpy()


def _find_people(plays: Plays) -> Bools:
    """The rows of the humans, or failing that of the simulated players, or of those of unknown kind."""
    kinds = (_of_kind(plays, kind) for kind in ("human", "simulated", "unknown"))
    return next((rows for rows in kinds if rows.any()), np.zeros(len(plays), bool))


def without_targets(plays: Plays) -> Plays:
    """Ids mean nothing from one log to the next, so a control that picks a thing counts only as picking."""
    if not (targets := plays.spec.targets):
        return plays
    codes, controls, table = plays.array("act"), list(plays.spec.controls), plays.table
    for index, target in targets.items():
        controls[index] = Choice(target.name, (False, True))
        picks = pl.Series(f"act.{target.name}", codes[:, index], nan_to_null=True) > 0
        table = table.with_columns(picks).drop(f"legal.{target.name}", strict=False)
    return replace(plays, table=table, spec=replace(plays.spec, controls=tuple(controls)))


def align_names(plays: Plays, spec: Spec) -> Plays:
    """Renames a log's fields to the spec's spelling, and a lone control too if its values agree."""
    plays = _respell(plays, spec)
    if len(plays.spec.controls) == len(spec.controls) == 1:
        own, wanted = plays.spec.controls[0], spec.controls[0]
        if (
            own.name != wanted.name
            and isinstance(own, Choice)
            and isinstance(wanted, Choice)
            and _overlap(own, wanted)
        ):
            renamed = replace(plays.spec, controls=(Choice(wanted.name, own.values),))
            table = plays.table.drop(f"legal.{own.name}", strict=False).rename(
                {f"act.{own.name}": f"act.{wanted.name}"}
            )
            return Plays(table, renamed, plays.notes, game=plays.game)
    return plays


def _respell(plays: Plays, spec: Spec) -> Plays:
    columns: dict[str, str] = {}

    def fields(role: Role) -> Iterator[Field]:
        own, wanted = plays.spec.names(role), spec.names(role)
        lacking = {fold_name(name): name for name in wanted if name not in own}
        for field in plays.spec.fields(role):
            name = field.name if field.name in wanted else lacking.pop(fold_name(field.name), field.name)
            for prefix in (role, "legal") if role == "act" else (role,):
                columns[f"{prefix}.{field.name}"] = f"{prefix}.{name}"
            yield replace(field, name=name)

    controls, observations, afters = tuple(fields("act")), tuple(fields("obs")), tuple(fields("after"))
    if all(old == new for old, new in columns.items()):
        return plays
    respelt = replace(plays.spec, controls=controls, observations=observations, afters=afters)
    return replace(plays, table=plays.table.rename(columns, strict=False), spec=respelt)


def shared_spec(sources: Sequence[Source], controls: Sequence[str] | None) -> tuple[Spec, list[Note]]:
    """The fields that every log has. The controls must be the same, or be chosen with `controls`."""
    specs = [source.plays.spec for source in sources]
    names = [spec.names("act") for spec in specs]
    if controls:
        common = [name for name in names[0] if all(name in others for others in names)]
        wanted = [name for name in common if any(_matches(name, pattern) for pattern in controls)]
        for pattern in controls:
            if not any(_matches(name, pattern) for name in common):
                raise unknown("control in every log called", pattern, common)
    elif any(set(others) != set(names[0]) for others in names):
        raise InputError(
            f"The logs are not of one game: the people have the controls {listing(names[0])}, and the "
            f"candidates {listing(names[-1])}. To judge those that they share, name them with --controls."
        )
    else:
        wanted = names[0]

    lost: list[str] = []

    def merged(role: Role, names: Sequence[str]) -> tuple[Field, ...]:
        fields = {
            name: _merge_fields(
                [f for spec in specs for f in spec.fields(role) if f.name == name], len(specs)
            )
            for name in names
        }
        lost.extend(f"{role}.{name}" for name, field in fields.items() if field is None)
        return tuple(field for field in fields.values() if field is not None)

    merged_controls = merged("act", wanted)
    if lost:
        raise InputError(f"The logs are not of one game: they have no value in common for {listing(lost)}.")
    roles: tuple[Role, ...] = ("obs", "after")
    observations, afters = (
        merged(r, list(dict.fromkeys(n for s in specs for n in s.names(r)))) for r in roles
    )
    message = f"Not used, since only one side has them: {listing(lost)}."
    return Spec(merged_controls, observations, afters), [Note("one-sided-columns", message)] if lost else []


def _matches(name: str, pattern: str) -> bool:
    return pattern.removeprefix("act.") == name or fnmatchcase(name, pattern.removeprefix("act."))


def _overlap(first: Choice, second: Choice) -> bool:
    return any(first.index(value) is not None for value in second.values)


def _merge_fields(fields: list[Field], logs: int) -> Field | None:
    if len(fields) < logs:
        return None
    first, last = fields[0], fields[-1]
    if isinstance(first, Choice) and isinstance(last, Choice):
        extra = [value for value in last.values if first.index(value) is None]
        if all(type(value) is type(first.values[0]) for value in extra):
            comparable = _overlap(first, last) or not isinstance(first.values[0], str)
            return Choice(first.name, (*first.values, *extra)) if comparable else None
    ends = [end for f in fields for end in (f.values if isinstance(f, Choice) else (f.low, f.high))]
    numbers = pl.Series([str(end) for end in ends]).cast(pl.Float64, strict=False).to_numpy()
    return None if np.isnan(numbers).any() else Number(first.name, float(numbers.min()), float(numbers.max()))

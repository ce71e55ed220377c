"""Fitting a bot's human limits to a recording, and improving it against the detector."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

from playalike._util.files import check_folder, write_text
from playalike._util.outputs import BUNDLE, PAGE, Claim, Output, is_same, opens_with, refusal
from playalike._util.parallel import parallel_map
from playalike._util.progress import stage
from playalike.api.seating import FITTED, Seating
from playalike.bots.limits.body import Body
from playalike.bots.limits.catalogue import HABITS, LIMITS
from playalike.bots.limits.perception import MEMORY
from playalike.clones.cloning import CloneConfig, make_clones
from playalike.clones.collection import Clones
from playalike.clones.storage import FORMAT, check_replaceable
from playalike.core.agent import Player
from playalike.core.errors import InputError, unknown
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.judge.improvement import Improvement, Part
from playalike.report.improvement import render
from playalike.sim.replay import replay
from playalike.tuning.loop.arena import Arena, Band, parted, peoples_scores
from playalike.tuning.loop.critic import Critic
from playalike.tuning.loop.fitted import CLONES, FILE, Fitted
from playalike.tuning.loop.rounds import looped, verdict
from playalike.tuning.loop.search import LimitSearch

REPORT, RESULTS = "report.html", "results.json"
HELD_OUT = 0.4
_FITTED_FILES = {
    FILE: Output("a file of limits", opens_with(rb'\{\s*"format": \d+,\s*"game": .*"amounts": ')),
    f"{CLONES}/{FORMAT.file}": BUNDLE,
}
_RESULT_FILES = {
    REPORT: PAGE,
    RESULTS: Output("a result", opens_with(rb'\{\s*"game": "[^\n]*\s*"score_name": ')),
}


@dataclass(frozen=True)
class Effort:
    rounds: int = 4
    generations: int = 3
    """Of the search, in each round."""
    tune: int = 0
    """Decisions that the clones practise, over all the rounds."""
    limits: Sequence[str] = ()
    band: tuple[float, float] | None = None
    seed: int = 0


def read_people(
    read: Callable[[], Plays], agent: str | None, out: Path, overwrite: bool, with_results: bool
) -> Plays:
    """The people's log, once it is known that a bot which is fitted to them can be saved in `out`."""
    check_folder(out)
    files = _FITTED_FILES | _RESULT_FILES if with_results else _FITTED_FILES
    with Claim({out / name: kind for name, kind in files.items()}, overwrite).reading():
        plays = read()
    if not overwrite:
        check_replaceable(out / CLONES, plays.players)
        # As in cook+fitted=DIR and DIR/habits:ana.
        named = re.findall(rf"\+{FITTED}=([^+]+)", agent or "") + re.findall(r"(?:^|=)([^+=]+):", agent or "")
        if any(
            is_same(place, own)
            for place in named
            for own in (out, out / FILE, out / CLONES)
            if (out / FILE).exists()
        ):
            raise refusal(out, "holds the bot that --agent names, which would be lost")
    return plays


def improve(game: Game, plays: Plays, agent: str | None, effort: Effort, out: Path) -> Improvement:
    """With no `agent`, the bot is the people's clones, and only they are tuned."""
    names = _searched(game, effort.limits, with_habits=True) if agent else []
    if effort.tune and agent and HABITS not in names:
        raise InputError(
            f"--tune tunes the clones behind {HABITS}. Add that to --limits, or leave out --tune."
        )
    bot, seed = _bot(game, agent or "random"), effort.seed
    plays = replay(game, plays)
    most, rest = parted(plays, HELD_OUT, seed)
    # The search knows only its own people's skill. The verdict asks for that of all the people.
    whole = Band.of(peoples_scores(plays), effort.band)
    loop, held_out = Arena(game, most, effort.band), Arena(game, rest, (whole.low, whole.high))
    clones = _clones(loop, seed) if HABITS in names or not agent else None
    start = Fitted({} if agent else {HABITS: 1}, clones)
    found = looped(loop, bot, start, _improver(loop, bot, names, start, effort), effort.rounds, seed)
    found.fitted.save(out, game)
    # Only now are these people looked at.
    with stage("Judging the bot before and after") as report:
        before, after = parallel_map(
            partial(verdict, held_out, bot, seed=seed), (start, found.fitted), report=report
        )
    result = Improvement(
        game=game.name,
        score_name=game.score_name,
        agent=agent,
        is_simulated=not (loop.plays.table["kind"] == "human").any()
        and "simulated" in loop.plays.table["kind"],
        loop=_part(loop),
        held_out=_part(held_out),
        rounds=found.rounds,
        kept=found.kept,
        amounts=dict(found.fitted.amounts),
        before=before,
        after=after,
        settings=asdict(effort) | {"limits": names},
        data_hash=plays.digest(),
        version=version("playalike"),
    )
    write_text(out / RESULTS, json.dumps(result, indent=1, allow_nan=False))
    write_text(out / REPORT, render(result))
    return result


def fit_limits(
    game: Game, plays: Plays, agent: str, limits: Sequence[str], generations: int, seed: int
) -> tuple[Fitted, float, float]:
    """And the bot's distance from the people before and after, in their standard deviations."""
    names, bot = _searched(game, limits, with_habits=False), _bot(game, agent)
    arena = Arena(game, replay(game, plays))
    search = LimitSearch(arena, bot, names, _clones(arena, seed) if HABITS in names else None, seed)
    plain = arena.replayed(bot, Fitted({}), seed)
    critic = Critic.of(arena.plays, arena.people, plain, seed)
    with stage("Fitting the limits") as report:
        for done in range(generations):
            search.generation([critic], heeds_detectors=False)
            report((done + 1) / generations)
    both = plain, arena.replayed(bot, search.best, seed)
    before, after = (critic.distance(critic.sample_of(one).summaries.values) for one in both)
    return search.best, before, after


def _improver(
    arena: Arena, bot: Player, names: Sequence[str], start: Fitted, effort: Effort
) -> Callable[[Sequence[Critic], Callable[[float], None]], Fitted]:
    search, practising = LimitSearch(arena, bot, names, start.clones, effort.seed), None
    if effort.tune and start.clones is not None:
        from playalike.tuning.loop.practising import Practising

        practising = Practising(arena, start.clones, _order(effort.seed), effort.tune, effort.rounds)

    def improved(critics: Sequence[Critic], report: Callable[[float], None]) -> Fitted:
        if practising is not None:
            search.clones = practising.further(report)
        if not names:
            return Fitted(start.amounts, search.clones)
        for done in range(effort.generations):
            search.generation(critics)
            report((done + 1) / effort.generations)
        return search.best

    return improved


def _searched(game: Game, given: Sequence[str], with_habits: bool) -> list[str]:
    body, names = Body(game), [name.removeprefix("+") for name in given]
    for name in names:
        if name not in LIMITS:
            raise unknown("limit", name, LIMITS)
        LIMITS[name].check(body)
    # Forgetting makes things unknown, which not every bot can cope with.
    left_out = (MEMORY,) if with_habits else (MEMORY, HABITS)
    usual = [name for name, limit in LIMITS.items() if name not in left_out and not limit.lacking(body)]
    return list(dict.fromkeys(names)) or usual


def _bot(game: Game, agent: str) -> Player:
    return next(Seating(game, [agent], None).lineups(0))[0]


def _order(seed: int) -> CloneConfig:
    return CloneConfig(holdout=0, seed=seed)


def _clones(arena: Arena, seed: int) -> Clones:
    return make_clones(arena.plays, _order(seed))[0]


def _part(arena: Arena) -> Part:
    band = arena.band
    return Part(
        people=len(arena.people), matches=len(arena.matches), band=(band.low, band.high), mean=band.mean
    )

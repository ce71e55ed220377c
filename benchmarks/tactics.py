"""The stock bot of `tactics`: how long a turn takes on one core, and what search adds to its orders."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import stats

from benchmarks.common import Table
from playalike.core.agent import Agents, Player, Policy, Seat
from playalike.core.arrays import Bools, Floats, Ints
from playalike.core.game import NO_SEAT
from playalike.games.tactics import Tactics
from playalike.games.tactics.bot import Commanders, SearchBot
from playalike.games.tactics.maps import MAPS
from playalike.games.tactics.observations import as_seen
from playalike.sim.match import Lineup, Match
from playalike.sim.recording import record

MATCHES, FULL_MATCHES, SEED = 200, 24, 900_000
MOST_SECONDS, LEAST_WINS = 1.0, 0.65
GAME = Tactics()


class Timed(Policy, Agents):
    """A bot, a seat at a time. It notes the processor's seconds and the iterations of each turn."""

    def __init__(self, bot: SearchBot) -> None:
        self.spec, self.bot = GAME.spec, bot
        self.turns: dict[tuple[int, float], Floats] = defaultdict(lambda: np.zeros(2))

    def agents(self, seats: Sequence[Seat], seed: int = 0) -> Agents:
        self._agents = Commanders(self.bot, seats, seed)
        return self

    def act(self, which: Ints, observations: Floats, masks: Bools | None = None) -> Floats:
        assert masks is not None
        actions = []
        for row, (seat, turn) in enumerate(zip(which, as_seen(observations)["turn"], strict=True)):
            start = time.thread_time()
            actions.append(self._agents.act(which[[row]], observations[[row]], masks[[row]]))
            so_far = self.turns[seat, turn]
            so_far[:] = so_far[0] + time.thread_time() - start, self._agents.each[seat].planner.searched
        return np.concatenate(actions)


def winners(bot: Policy, count: int, seed: int) -> Ints:
    """Each map and seed is played twice: the bot has seat 0 in even matches, and seat 1 in odd ones."""
    pair = [Player("search", bot), GAME.bots()["utility"]]
    matches = [
        Match(str(number), pair[:: -1 if number % 2 else 1], {"map": MAPS[number // 2 % len(MAPS)]})
        for number in range(count)
    ]
    state = GAME.start([match.setup for match in matches], seed + np.arange(count) // 2)
    lineup = Lineup(GAME, matches, np.random.default_rng(seed))
    record(GAME, state, np.full(count, GAME.length), lineup.decide, lineup.tell)
    return state["board"]["winner"]


def run() -> Table:
    # Compiling, and charting the maps, are done once and are not timed.
    winners(SearchBot(GAME.spec, 400), 2 * len(MAPS), 0)
    stock = SearchBot(GAME.spec, threads=1)
    # The stock bot stops searching once it has proved a plan best, so it is also timed with that turned off.
    full, timed = Timed(replace(stock, settings=replace(stock.settings, solves=False))), Timed(stock)
    winners(full, FULL_MATCHES, SEED)
    winner, numbers = winners(timed, MATCHES, SEED), np.arange(MATCHES)
    won, drawn = winner == numbers % 2, winner == NO_SEAT

    table = Table(("measure", "over", "result", "target"))
    for name, bot, fewest in (
        ("a turn of 30,000 iterations", full, stock.iterations),
        ("a turn of `search`", timed, 0),
    ):
        seconds, iterations = np.array([turn for turn in bot.turns.values() if turn[1] >= fewest]).T
        usual, most = np.median(iterations), iterations.max()
        over = f"{len(seconds):,} turns; iterations: median {usual:,.0f}, most {most:,.0f}"
        result = f"median {np.median(seconds):.3f} s, worst {seconds.max():.3f} s"
        table.add(name, over, result, f"under {MOST_SECONDS:g} s", detail=True)
        table.require(seconds.max() < MOST_SECONDS, f"{name} in under a second")
    groups = {f"on `{name}`": numbers // 2 % len(MAPS) == index for index, name in enumerate(MAPS)}
    for name, kept in {"`search` beats `utility`": numbers >= 0, **groups}.items():
        wins, draws, count = won[kept].sum(), drawn[kept].sum(), kept.sum()
        low, high = stats.binomtest(wins, count).proportion_ci(method="wilson")
        over = f"{count} matches: {wins} won, {draws} drawn, {count - wins - draws} lost"
        target = f"{LEAST_WINS:.0%}" if kept.all() else ""
        table.add(name, over, f"{wins / count:.1%} ({low:.1%} to {high:.1%})", target)
    table.require(won.mean() >= LEAST_WINS, "search beats utility in 65% of matches")
    return table

"""What the service can say about itself and its players, as JSON and to Prometheus."""

import collections
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from playalike.live.manager import MatchManager
from playalike.live.rooms.guests import NOBODY
from playalike.live.takeover.fairness import STAND_INS, RewardHistory
from playalike.live.takeover.host import MOST_MATCHES_SHOWN, TICK_BUCKETS
from playalike.sim import registry

MOST_GAMES_SHOWN = 200
REFRESH_BUCKETS = (0.25, 1, 2.5, 5, 15, 30, 60, 120, 300, 900)


def status(manager: MatchManager) -> dict[str, Any]:
    summaries, store = manager.hosts.summarise(), manager.store
    latest = sorted((match for summary in summaries for match in summary.latest), key=lambda match: match[0])
    open_by_game = collections.Counter(
        placed.admission.opening.game for placed in manager.hosts.placements.copy().values()
    )
    games = store.rows(
        "SELECT name, (SELECT count(*) FROM matches WHERE game = games.name),"
        " (SELECT count(*) FROM players WHERE game = games.name AND players.name != ?),"
        " shared > 0 AND shared_decisions > 0 FROM games ORDER BY name LIMIT ?",
        *(NOBODY, MOST_GAMES_SHOWN),
    )
    ((total_games, total_players),) = store.rows(
        "SELECT (SELECT count(*) FROM games), count(*) FROM players WHERE name != ?", NOBODY
    )
    return {
        "trouble": next((summary.trouble for summary in summaries if summary.trouble), None),
        "share": manager.sync and manager.sync.status(),
        "jobs": manager.count_jobs(summaries),
        "failed_jobs": manager.trainer.failures,
        "open_matches": open_by_game.total(),
        "workers": len(summaries),
        "total_games": total_games,
        "total_players": total_players,
        "games": [
            {
                "game": name,
                "open": open_by_game[name],
                "matches": count,
                "players": players,
                "has_population": bool(shared),
            }
            for name, count, players, shared in games
        ],
        "matches": [match for _, match in latest[-MOST_MATCHES_SHOWN:]],
        "hosted_games": registry.names("game"),
    }


def players(manager: MatchManager, name: str | None, limit: int, offset: int) -> list[dict[str, Any]]:
    """Their records are as of their latest closed match."""
    found = manager.store.rows(
        "SELECT game, name FROM players WHERE name = coalesce(?, name) AND name != ?"
        " ORDER BY game, name LIMIT ? OFFSET ?",
        *(name, NOBODY, limit, offset),
    )
    facts = [(game, player, *manager.store.player(game, player)) for game, player in found]
    return [
        {
            "game": game,
            "player": player,
            "learnt_from": learnt if manager.store.clone(game, player).exists() else None,
        }
        | RewardHistory(**record or {}).summary()
        for game, player, learnt, _, record in facts
    ]


def make_registry(manager: MatchManager) -> CollectorRegistry:
    """For Prometheus. No label holds a name that a client chose."""
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_Totals(manager))
    refreshes = Counter("playalike_clones_refreshed", "Clones that were learnt anew.", registry=registry)
    delays, waits = (
        Histogram(f"playalike_{name}_seconds", meaning, registry=registry, buckets=REFRESH_BUCKETS)
        for name, meaning in (
            ("refresh", "From asking for clones to having them."),
            ("dropout_wait", "From a player's dropping out to having their fresh clone."),
        )
    )

    def note_refresh(clones: int, seconds: float, is_urgent: bool) -> None:
        refreshes.inc(clones)
        delays.observe(seconds)
        if is_urgent:
            waits.observe(seconds)

    manager.trainer.on_refresh = note_refresh
    return registry


class _Totals(Collector):
    """Over all workers."""

    def __init__(self, manager: MatchManager) -> None:
        self._manager = manager

    def collect(self) -> Iterator[Metric]:
        manager, summaries = self._manager, self._manager.hosts.summarise()
        counts = [summary.counts for summary in summaries] + manager.hosts.past_counts
        ticks = accumulate(map(sum, zip(*(each.ticks for each in counts), strict=True)))
        yield HistogramMetricFamily(
            "playalike_tick_seconds",
            "From reading a tick to having its reply.",
            list(zip([*map(str, TICK_BUCKETS), "+Inf"], ticks, strict=True)),
            sum(each.tick_seconds for each in counts),
        )
        errors = sum(each.errors for each in counts)
        yield CounterMetricFamily("playalike_errors", "Messages that were answered with an error.", errors)
        stood_in = CounterMetricFamily(
            "playalike_stand_in_decisions", "Decisions made in a player's place.", labels=["by"]
        )
        for by in STAND_INS:
            stood_in.add_metric([by], sum(each.stood_in[by] for each in counts))
        yield stood_in
        gauges = [
            ("connections", "Open connections of games.", sum(each.connections for each in counts)),
            ("open_matches", "Matches that are open.", len(manager.hosts.placements)),
            ("workers", "Processes that answer ticks.", len(summaries)),
            ("jobs", "Background jobs under way or waiting.", manager.count_jobs(summaries)),
            ("failed_jobs", "Background jobs that have failed.", manager.trainer.failures),
            ("misfits", "Values and actions that have not fitted.", sum(each.misfits for each in counts)),
        ]
        if sync := manager.sync:
            gauges += [
                ("share_failing", "1 while the share cannot be used.", bool(sync.trouble)),
                ("unsent_matches", "Matches that the share has yet to get.", sync.status()["unsent_matches"]),
            ]
        for name, meaning, value in gauges:
            yield GaugeMetricFamily(f"playalike_{name}", meaning, value)

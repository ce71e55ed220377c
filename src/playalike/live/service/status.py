"""What the service can say about itself and its players."""

from collections import Counter
from typing import Any

from playalike.live.manager import MatchManager
from playalike.live.rooms.names import NOBODY
from playalike.live.takeover.fairness import RewardHistory
from playalike.live.takeover.host import MOST_MATCHES_SHOWN
from playalike.sim import registry

MOST_GAMES_SHOWN = 200


def status(manager: MatchManager) -> dict[str, Any]:
    summaries, store = manager.hosts.summarise(), manager.store
    latest = sorted((match for summary in summaries for match in summary.latest), key=lambda match: match[0])
    open_by_game = Counter(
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

"""Comparing detectors that read maps, running numbers or match summaries."""

from playalike.api.judging import find_game_names, sample_logs
from playalike.core.errors import InputError, tell
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.core.streamed import StreamedPlays
from playalike.judge.maps.comparison import DetectorComparison, compare
from playalike.judge.maps.models import STEPS
from playalike.judge.sides import assign_sides
from playalike.sim import registry
from playalike.sim.replay import replay


def compare_detectors(
    plays: Plays | StreamedPlays,
    against: Plays | StreamedPlays | None = None,
    *,
    game: str | Game | None = None,
    training_steps: int = STEPS,
    seed: int = 0,
) -> DetectorComparison:
    """The table of Świechowski and Ślęzak's paper for this log, by five-fold cross-validation.

    Args:
        against: The people, if they are not in `plays`.
        game: The rules that the matches are replayed through, if the logs do not say.
        training_steps: Of each network in each fold. Thousands of seats can use more.
    """
    if training_steps < 1:
        raise InputError(f"A network needs at least 1 training step, not {training_steps}.")
    plays, against = sample_logs(plays, against, seed)
    rules = _find_rules([plays] if against is None else [plays, against], game)
    plays, against = (
        _replay_and_warn(rules, plays),
        None if against is None else _replay_and_warn(rules, against),
    )
    return compare(rules, *assign_sides(plays, against), seed, training_steps)


def _find_rules(logs: list[Plays], game: str | Game | None) -> Game:
    own = find_game_names(logs)
    if game is None and not own & set(registry.names("game")):
        raise InputError(
            "Maps and running numbers come from replaying each match, and the log does not name an installed "
            "game. Name it with --game. `playalike detector train` needs no game."
        )
    return registry.find_game(own.pop() if game is None else game)


def _replay_and_warn(game: Game, plays: Plays) -> Plays:
    replayed = replay(game, plays)
    tell(note for note in replayed.notes if note not in plays.notes)
    return replayed

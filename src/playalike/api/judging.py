"""Judging the bots in a log, and training a detector of them."""

from collections.abc import Sequence
from os import PathLike

from playalike._util.settings import split_names
from playalike.api.seating import load_clones
from playalike.clones.collection import Clones
from playalike.core.errors import InputError
from playalike.core.game import Game
from playalike.core.plays import Plays
from playalike.core.schema.tell import Tell
from playalike.core.streamed import StreamedPlays
from playalike.io.building import check_one_game
from playalike.io.options import Names
from playalike.judge.dataset import EvalDataset, JudgeConfig
from playalike.judge.detector import Detector
from playalike.judge.detectors import LEARNERS, find_learner
from playalike.judge.findings import Verdict
from playalike.judge.performance import check_share
from playalike.judge.sides import assign_sides, without_opponents
from playalike.judge.subsample import sample_log
from playalike.judge.training import train
from playalike.judge.verdict import reach_verdict
from playalike.sim import registry
from playalike.sim.replay import replay


def judge_bots(
    plays: Plays | StreamedPlays,
    against: Plays | StreamedPlays | None = None,
    *,
    controls: Names | None = None,
    keep: Names = (),
    window: int | None = None,
    detector: str = "trees",
    game: str | Game | None = None,
    tells: Sequence[Tell] = (),
    clones: Clones | str | PathLike[str] | None = None,
    seed: int = 0,
) -> Verdict:
    """How human-like the bots in `plays` are, and what gives them away.

    Of a streamed log it takes a sample, and warns of that.

    Args:
        against: The people, if they are not in `plays`.
        controls: Judge only these controls.
        keep: Columns to use even if they look like leaks.
        window: How many decisions the detector sees at a time.
        detector: "trees", "recurrent", or "all" for the strongest of them.
        game: Recover the observations by this game's rules, and use its tells.
        tells: Measures of your own.
        clones: Trace the candidates to their people by these clones, and not by fingerprints.
    """
    learners = list(LEARNERS.values()) if detector == "all" else [find_learner(detector)]
    plays, against, rules = _replay_in_one_game(*sample_logs(plays, against, seed), game)
    saved = None if clones is None else load_clones(clones)
    config = JudgeConfig(split_names(controls), split_names(keep), window, seed)
    dataset = EvalDataset.build(*without_opponents(*assign_sides(plays, against)), config, for_verdict=True)
    return reach_verdict(dataset, learners, rules, tells, saved)


def train_detector(
    plays: Plays | StreamedPlays,
    against: Plays | StreamedPlays | None = None,
    *,
    controls: Names | None = None,
    keep: Names = (),
    window: int | None = None,
    detector: str = "trees",
    game: str | Game | None = None,
    false_accusations: float = 0.01,
    bot_kind: str | None = None,
    seed: int = 0,
) -> Detector:
    """Learn to tell the log's bots from its people or, with people alone, to rank outliers.

    Args:
        false_accusations: The share of people who may be called bots.
        bot_kind: A set-up column that says which kind of bot played, to leave out each kind in turn.

    The other arguments are those of `judge_bots`. How well it did is in the result's `training`.
    """
    learner = find_learner(detector)
    check_share("The false-accusation rate", false_accusations)
    plays, against, _ = _replay_in_one_game(*sample_logs(plays, against, seed), game)
    config = JudgeConfig(split_names(controls), split_names(keep), window, seed)
    dataset = EvalDataset.build(*assign_sides(plays, against), config, for_verdict=False)
    return train(dataset, learner, false_accusations, bot_kind)


def sample_logs(
    plays: Plays | StreamedPlays, against: Plays | StreamedPlays | None, seed: int
) -> tuple[Plays, Plays | None]:
    """Both in memory."""
    if against is None:
        return sample_log(plays, seed), None
    return sample_log(plays, seed, share=0.5), sample_log(against, seed, share=0.5)


def find_game_names(logs: Sequence[Plays]) -> set[str]:
    """One or none. Logs of several games are refused."""
    for log in logs:
        if not isinstance(log, Plays):
            raise InputError(f"This takes Plays, not {type(log).__name__}. Get them from playalike.read.")
        check_one_game(log)
    games = {log.game for log in logs if log.game}
    if len(games) > 1:
        raise InputError(f"The logs are not of one game: {logs[0].game} and {logs[-1].game}.")
    return games


def _replay_in_one_game(
    plays: Plays, against: Plays | None, game: str | Game | None
) -> tuple[Plays, Plays | None, Game | None]:
    """Where one log came from a game, the other's inputs are replayed through it too."""
    logs = [plays] if against is None else [plays, against]
    games = find_game_names(logs)
    if game is not None:
        rules = registry.find_game(game)
        return replay(rules, plays), against and replay(rules, against), rules
    if not games & set(registry.names("game")):
        return plays, against, None
    rules = registry.find_game(games.pop())
    try:
        return replay(rules, plays), against and replay(rules, against), rules
    except InputError:
        # Nobody asked for the replay, so the logs are judged on what they share.
        return plays, against, None

"""When the shared model is learnt and practises. A double does the work, and can be held up."""

import threading
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from serving import habit, opening, played, tick, until

import playalike
from playalike.clones.methods.style.tuned import TunedModel
from playalike.live.manager import MatchManager
from playalike.live.takeover import model_files
from playalike.live.takeover import trainer as shared_trainer
from playalike.live.takeover.jobs import WorkerStoppedError
from playalike.live.takeover.model_files import SharedModel


@pytest.fixture(scope="module")
def plain():
    rows = [{"player": "p", "obs": played(n)[0]["observation"], "act": habit(0, n)} for n in range(300)]
    model = playalike.clone(playalike.read(rows), holdout=0, minutes=0, settings={"effort": 0.05}).model
    return model.without("p")


class Double:
    def __init__(self, plain):
        self.plain, self.may_end, self.is_stopped, self.practising = plain, threading.Event(), False, None

    def do(self, function, recordings, folder):
        if function == "share":
            model_files.save_shared(SharedModel(self.plain), Path(folder))
            return "off"
        self.is_stopped, self.practising = False, folder.name
        until(lambda: self.may_end.is_set() or self.is_stopped)
        self.practising = None
        if self.is_stopped:
            raise WorkerStoppedError("stopped")
        model_files.save_shared(
            SharedModel(self.plain, TunedModel.starting_from(self.plain, 100), True), folder
        )
        return "kept"

    def stop(self):
        self.is_stopped = True


def start(folder, plain):
    manager = MatchManager(folder)
    with manager.trainer.paused():
        shared = manager.trainer.shared
        shared.learning.worker, shared.practice.worker = Double(plain), Double(plain)
    return manager, shared.practice.worker


def play(manager, steps):
    manager.handle(opening(), manager)
    for step in range(steps):
        manager.handle(tick(step, played(step)), manager)
    manager.handle({"type": "close", "match": "m"}, manager)


def test_practice_gives_way_to_more_play_and_a_practised_model_gives_way_only_to_another(
    tmp_path, plain, monkeypatch
):
    monkeypatch.setattr(shared_trainer, "FEWEST_TO_PRACTISE", 600)
    manager, practice = start(tmp_path, plain)

    def describe():
        """The shared model's number, and whether the population's clone and a player's play it tuned."""
        match = manager.host.matches["watch"]
        models = match.game_state.population.policy, match.seats[0].player_state.clone.policy.base
        return manager.store.game("lights")[1], [isinstance(model, TunedModel) for model in models]

    with closing(manager):
        manager.handle(opening("watch"), manager)
        with manager.trainer.shared.learning.paused():
            play(manager, 300)
        until(lambda: practice.practising == "shared-2")
        with manager.trainer.shared.learning.paused():
            play(manager, 300)
        until(lambda: practice.practising == "shared-3" and not len(manager.trainer.quick))
        assert describe() == (2, [False, False])

        practice.may_end.set()
        assert manager.trainer.wait(120)
        assert describe() == (3, [True, True])
        replies = [manager.handle(tick(n, played(n, [0]), "watch"), manager)["seats"][0] for n in range(40)]
        assert (
            np.mean([reply == {"action": habit(0, n), "by": "clone"} for n, reply in enumerate(replies)])
            > 0.8
        )

        practice.may_end.clear()
        play(manager, 600)
        until(lambda: practice.practising == "shared-4")
        assert describe() == (3, [True, True])
        practice.may_end.set()
        assert manager.trainer.wait(120)
        assert (describe(), manager.trainer.failures) == ((4, [True, True]), 0)
        assert [path.name for path in manager.store.models("lights").glob("shared-*")] == ["shared-4"]

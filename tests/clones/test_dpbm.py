import numpy as np
import polars as pl
import pytest

import playalike
from playalike.clones.actions import ActionEncoder
from playalike.clones.dataset import Dataset
from playalike.clones.methods.dpbm import DpbmModel, DpbmSettings
from playalike.clones.methods.dpbm.training import DpbmConstants, DpbmTrainer, Loss
from playalike.clones.scoring import log_losses
from playalike.core.agent import Player
from playalike.core.errors import InputError
from playalike.nn.trainer import train

MOVES = np.array(["rock", "paper", "scissors"])


def make_dataset(columns, chosen=None):
    plays = playalike.read(pl.DataFrame({"player": "ana", "episode": columns.get("player", "ana")} | columns))
    chosen = plays.own_decisions if chosen is None else chosen
    return Dataset(plays, chosen, ActionEncoder.fit(plays.spec, plays.array("act")[chosen]))


def fit(dataset, **settings):
    return DpbmModel.fit(dataset, DpbmSettings(**settings))


def agent(model, name="ana"):
    return Player(name, model).agent()


def duel(name, brave, rows=400):
    health = np.random.default_rng(0).uniform(0, 100, rows)
    return {"player": [name] * rows, "obs.health": health, "act.attack": (health > 50) == brave}


@pytest.fixture
def two_heads(monkeypatch):
    monkeypatch.setattr("playalike.clones.actions.MOST_COMBINATIONS", 1)
    rng = np.random.default_rng(0)
    left = rng.uniform(-1, 1, 1500)
    dataset = make_dataset({"obs.x": rng.random(1500), "act.left": left, "act.right": rng.normal(left, 0.2)})
    assert len(dataset.code.heads) == 2
    return dataset


def test_each_player_has_their_own_network_and_a_stranger_gets_everyones():
    ana, bo = duel("ana", True), duel("bo", False)
    model = fit(make_dataset({name: np.concatenate([ana[name], bo[name]]) for name in ana}))
    ana, bo, cy = (
        agent(model, name).probabilities({"health": 90})["attack"][True] for name in ("ana", "bo", "cy")
    )
    assert bo < 0.1 < 0.3 < cy < 0.7 < 0.9 < ana


def test_a_new_player_leaves_the_others_alone():
    model = fit(make_dataset(duel("ana", True)))
    more = model.with_players({"bo": make_dataset(duel("bo", False))})
    assert np.array_equal(more.tensors["weights"][:2], model.tensors["weights"])
    assert agent(more, "bo").probabilities({"health": 10})["attack"][True] > 0.9


def test_without_observations_the_situation_is_the_last_round():
    rng = np.random.default_rng(0)
    won = rng.random(600) < 0.5
    stay_or_shift = np.cumsum(~np.roll(won, 1)) % 3
    clone = agent(fit(make_dataset({"act.move": MOVES[stay_or_shift], "after.won": won})))
    for outcome, expected in ((True, "rock"), (False, "paper")):
        clone.watch({}, {"move": "rock"})
        clone.outcome({"won": outcome})
        assert clone.probabilities()["move"][expected] > 0.8


def test_with_observations_the_last_round_is_shown_only_on_request():
    dataset = make_dataset(
        {"act.move": MOVES[np.arange(300) % 3], "obs.x": np.random.default_rng(0).random(300)}
    )
    assert log_losses(fit(dataset), dataset).mean() > 1
    assert log_losses(fit(dataset, last_round=True), dataset).mean() < 0.2


def test_a_later_head_follows_the_earlier_one(two_heads):
    clone = agent(fit(two_heads))
    drawn = pl.DataFrame([clone.act({"x": 0.5}) for _ in range(200)])
    assert drawn.select(pl.corr("left", "right")).item() > 0.8


def test_the_padded_loss_is_that_of_the_network_that_plays(two_heads):
    model = fit(two_heads, epochs=1)
    trainer = DpbmTrainer(two_heads, two_heads.examples(model.features), model.features.width, model.settings)
    padded = np.ones(trainer._padded.size, np.float32)
    padded[trainer._places] = model.tensors["weights"][1]
    batch = trainer._gather(np.append(np.arange(20), [-1, -1]))
    loss, _ = Loss(trainer._padded, np)({"vector": padded}, batch, DpbmConstants(trainer._visible))
    assert loss == pytest.approx(log_losses(model, two_heads)[:20].mean(), rel=1e-4)


def test_one_epoch_of_one_batch_is_one_step():
    dataset = make_dataset(duel("ana", True, rows=20))
    still, moved = (fit(dataset, epochs=1, stop_early=False, learning_rate=rate) for rate in (1e-9, 0.01))
    assert 0 < np.abs(moved.tensors["weights"] - still.tensors["weights"]).max() <= 0.01


def test_logs_of_about_the_same_sizes_share_one_compilation():
    fit(make_dataset(duel("ana", True)))
    compiled = train._cache_size()
    fit(make_dataset({"act.move": MOVES[np.arange(90) % 3]}))
    assert train._cache_size() == compiled


def test_a_move_is_not_blamed_for_being_illegal():
    may_fire = np.random.default_rng(0).random(600) < 0.2
    legal = [["fire", "wait"] if may else ["wait"] for may in may_fire]
    model = fit(
        make_dataset({"act.move": np.where(may_fire, "fire", "wait"), "legal.move": legal, "obs.x": 0.5})
    )
    assert agent(model).probabilities({"x": 0.5})["move"]["fire"] > 0.9


@pytest.mark.parametrize("rows", [1, 2, 9])
@pytest.mark.parametrize("stop_early", [True, False])
def test_fewer_decisions_than_a_batch_teach_without_ruling_anything_out(rows, stop_early):
    dataset = make_dataset({"act.move": ["rock"] * 9 + ["paper", "scissors"]}, np.arange(11) < rows)
    chances = agent(fit(dataset, stop_early=stop_early)).probabilities()["move"]
    assert 0.5 < chances["rock"] < 0.97


def test_held_out_rows_leave_no_trace():
    columns, chosen = duel("ana", True), np.arange(400) < 300
    other = columns | {"obs.health": np.where(chosen, columns["obs.health"], 1e4)}
    first, second = (fit(make_dataset(log, chosen)) for log in (columns, other))
    assert np.array_equal(first.tensors["weights"], second.tensors["weights"])


@pytest.mark.parametrize("setting", ["epochs", "batch", "width", "learning_rate"])
def test_a_setting_that_would_learn_nothing_is_refused(setting):
    with pytest.raises(InputError, match=setting):
        DpbmSettings(**{setting: 0})

"""Practice in a world learnt from the log, refereed by rules that the clones are never given."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import pytest

import playalike
from playalike.clones.cloning import make_dataset
from playalike.live.takeover import learning, model_files
from playalike.shapes import Picture
from playalike.tuning import forecasting
from playalike.tuning.checkpoints import TuningCheckpoints
from playalike.tuning.evaluation import match_recorded_form
from playalike.tuning.parts import cut_episodes, join_parts

pytestmark = pytest.mark.usefixtures("brief_training")

END, LEFT, RIGHT, USE = 4, 0, 1, 2
STEPS = 160_000
"""Enough for the finished clones. The trial has only a share, and needs more for a close estimate."""
BARELY = {"width": 32, "effort": 0.01, "learning_rate": 1e-4, "memory": False}
"""Plain clones that have hardly learnt, so that what follows is the doing of practice."""


class Porter(playalike.Game):
    """Pick a load up at one end of a corridor, and put it down at the other."""

    name, version, length = "porter", 1, 60
    spec = playalike.Spec(
        controls=(playalike.Choice("move", ("left", "right", "use", "wait")),),
        observations=(playalike.Number("place", 0, END, True), playalike.Choice("laden", (False, True))),
    )

    def start(self, setups, seeds):
        state = np.zeros(len(seeds), [("place", "i4"), ("laden", "?")])
        state["place"] = seeds % END
        return state

    def to_move(self, state):
        return np.ones((len(state), 1), bool)

    def observe(self, state):
        return np.column_stack([state["place"], state["laden"]])[:, None].astype(np.float32)

    def step(self, state, actions):
        move = actions[:, 0, 0]
        uses = (move == USE) & (state["place"] == END * state["laden"])
        rewards = (uses & state["laden"]).astype(np.float32)
        state["laden"] ^= uses
        state["place"] = np.clip(state["place"] + (move == RIGHT) - (move == LEFT), 0, END)
        return playalike.Outcome(rewards[:, None], np.empty((len(state), 1, 0), np.float32))

    def picture(self, match):
        return Picture(1, 1, ())


@dataclass(frozen=True, eq=False)
class Worker(playalike.Policy, playalike.Agents):
    slips: float
    rng: np.random.Generator
    spec = Porter.spec

    def agents(self, seats, seed=0):
        return self

    def act(self, which, observations, masks=None):
        place, laden = observations.T
        meant = np.where(place == END * laden, USE, np.where(laden, RIGHT, LEFT))
        slipped = self.rng.random(len(which)) < self.slips
        return np.where(slipped, self.rng.integers(4, size=len(which)), meant)[:, None].astype(np.float32)


def played(players, episodes=60):
    logs = [playalike.play(Porter(), [each], episodes=episodes, seed=at) for at, each in enumerate(players)]
    return playalike.read(logs)


def share(clones, people):
    return played(clones.values()).table["reward"].sum() / people.table["reward"].sum()


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    return played(
        [
            playalike.Player(name, Worker(slips, rng), "simulated")
            for name, slips in (("deft", 0.1), ("slack", 0.3))
        ]
    )


@pytest.fixture(scope="module")
def clones(people):
    return playalike.clone(people, settings=BARELY | {"steps": 400_000})


def test_clones_that_cannot_play_learn_to_from_the_log_alone(people, clones):
    assert clones.quality["forecast"]["practice"] == "kept"
    assert share(clones.plain, people) < 0.6
    assert share(clones, people) == pytest.approx(1, abs=0.15)


def test_the_estimate_is_near_the_truth_with_and_without_practice(people, clones):
    estimate = clones.quality["forecast"]["estimate"]
    person, plain = (estimate["sides"][side]["score"]["value"] for side in ("person", "plain"))
    assert estimate["matches"] == 24
    assert estimate["share"]["value"] == pytest.approx(share(clones, people), abs=0.2)
    assert plain / person == pytest.approx(share(clones.plain, people), abs=0.2)


def test_practised_clones_keep_their_dial_and_their_forecast_on_disk(people, clones, tmp_path):
    clones.save(tmp_path)
    loaded = playalike.load(tmp_path)
    assert share(loaded.at_strength(-1), people) < share(loaded.at_strength(1), people) - 0.05
    assert "practised in a learnt world" in playalike.write_report(loaded, tmp_path).read_text("utf-8")


def test_with_no_reward_imitation_alone_does_it(people):
    unscored = replace(people, table=people.table.drop("reward"))
    clones = playalike.clone(unscored, settings=BARELY | {"steps": STEPS})
    assert clones.quality["forecast"]["estimate"]["no_share"] == "unscored"
    assert share(clones, people) > share(clones.plain, people) + 0.3


def test_with_no_reward_clones_that_pass_already_are_left_alone(people):
    unscored = replace(people, table=people.table.drop("reward"))
    clones = playalike.clone(unscored, settings={"width": 32, "memory": False})
    assert (clones.quality["forecast"]["practice"], clones.tuned) == ("unneeded", None)


def test_practice_that_does_harm_is_dropped(people, monkeypatch):
    def lose_the_plot(tuner):
        model = tuner.model()
        return replace(model, tensors=model.tensors | {"head0": 0 * model.tensors["head0"]})

    monkeypatch.setattr(forecasting, "_try_practice", lose_the_plot)
    clones = playalike.clone(people, settings={"width": 32, "memory": False, "effort": 0.3})
    assert (clones.quality["forecast"]["practice"], clones.tuned) == ("no-gain", None)
    assert clones.quality["forecast"]["estimate"]["share"]["value"] > 0.7


def test_a_loss_in_too_few_matches_to_weigh_still_counts_against_practice(monkeypatch):
    def helped(misses):
        monkeypatch.setattr(forecasting, "_measure_misses", lambda _, side: np.array(misses[side]))
        monkeypatch.setattr(forecasting, "_measure_separation", lambda _, side, seed: 3 - 2 * side)
        return forecasting._has_helped(None, {"plain": 0, "tuned": 1}, 0)

    assert helped([[5.0, 6.0], [1.0, 2.0]])
    assert not helped([[1.0, 2.0], [5.0, 6.0]])


def test_a_log_whose_state_is_noise_is_not_practised_and_says_which_column(people):
    noise = pl.Series(np.random.default_rng(0).integers(END + 1, size=len(people)))
    clones = playalike.clone(
        replace(people, table=people.table.with_columns(noise.alias("obs.place"))), settings=BARELY
    )
    forecast = clones.quality["forecast"]
    assert (forecast["practice"], clones.tuned) == ("no-world", None)
    assert "obs.place" in forecast["check"]["worst"]


def test_other_methods_are_forecast_too(people):
    clones = playalike.clone(people, method="graph")
    forecast = clones.quality["forecast"]
    assert forecast["practice"] == "off"
    assert forecast["estimate"]["share"]["value"] == pytest.approx(share(clones, people), abs=0.15)


def test_no_minutes_skip_it_all_and_bad_ones_are_refused(people):
    forecast = playalike.clone(people, settings=BARELY, minutes=0).quality["forecast"]
    assert forecast == {"practice": "off", "declined": "off", "check": None, "estimate": None}
    for minutes in (-1, float("nan"), "long"):
        with pytest.raises(playalike.InputError, match="0 or more"):
            playalike.clone(people, minutes=minutes)
    with pytest.raises(playalike.InputError, match="cannot practise"):
        playalike.clone(people, method="graph", minutes=1)


def test_stopped_practice_goes_on_without_another_trial(people, clones, tmp_path, monkeypatch):
    def stop(checkpoints):
        checkpoints.save()
        raise KeyboardInterrupt

    given = {"settings": BARELY | {"steps": STEPS}, "checkpoints": tmp_path}
    monkeypatch.setattr("playalike.tuning.from_log.forecast", lambda *_: clones.quality["forecast"])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(TuningCheckpoints, "after_round", stop)
        playalike.clone(people, **given)
    monkeypatch.setattr("playalike.tuning.from_log.forecast", None)
    resumed = playalike.clone(people, **given, resume=True)
    assert resumed.quality["forecast"] == clones.quality["forecast"]
    assert share(resumed, people) == pytest.approx(1, abs=0.15)


def test_a_live_shared_model_practises_from_recordings_alone(people, clones, tmp_path, monkeypatch):
    monkeypatch.setattr("playalike.tuning.from_log.USUAL_STEPS", (STEPS, STEPS))
    monkeypatch.setattr(learning, "StyleSettings", lambda: clones.model.settings)
    recording = playalike.write(replace(people, game=None), tmp_path / "match.parquet")
    assert learning.practise([str(recording)], str(tmp_path)) == "kept"
    shared = model_files.load_shared(tmp_path)
    plain, tuned = (
        played([playalike.Player("anyone", model)]).table["reward"].mean() / people.table["reward"].mean()
        for model in (shared.plain, shared.best)
    )
    assert (plain < 0.6, tuned, shared.best.players) == (True, pytest.approx(1, abs=0.25), [])


def test_only_cloned_seats_are_set_beside_the_clones(people):
    recorded = match_recorded_form(make_dataset(people, (people.table["player"] == "deft").to_numpy()))
    assert recorded.players == ["deft"]


def test_parts_of_a_match_are_equal_and_join_up_again(people):
    parts = cut_episodes(people, 25)
    assert set(parts.table["episode"].value_counts()["count"]) == {20}
    assert join_parts(parts, parts, is_played=False).table.drop("origin").equals(people.table)
    again = replace(parts, table=parts.table.with_columns(pl.col("episode") + "#3", pl.col("step") % 20))
    joined = join_parts(again, parts, is_played=True).table
    assert joined["step"].equals(people.table["step"])
    assert joined["episode"].equals(people.table["episode"] + "#3")

"""A game whose action is a list of keys, whose things have nested places, and whose players go away."""

import json

import numpy as np
import pytest
from serving import managing, opening, tick
from xla import briefly

import playalike
from playalike.clones.selection import learnable
from playalike.core.errors import InputError
from playalike.live.takeover import stand_in

STEPS = 120


def see(step):
    places = np.random.default_rng(step).uniform(0, 20, (1 + step % 3, 2)).round(1).tolist()
    foes = [{"id": id_, "pos": {"x": x, "y": y}} for id_, (x, y) in enumerate(places)]
    return {"pos": {"x": step / 10, "y": step % 7 / 2}, "foes": foes}


def press(step):
    return {"keys": [["W"], [], ["A", "Space"]][step // 4 % 3]}


@pytest.fixture(scope="module")
def plays(tmp_path_factory):
    matches = {
        "one": ("ana", press),
        "away": ("ana", lambda _: {"keys": []}),
        "still": ("bo", lambda _: {"keys": []}),
    }
    rows = [
        {"episode": name, "player": player, "obs": see(step), "act": act(step)}
        for name, (player, act) in matches.items()
        for step in range(STEPS)
    ]
    (log := tmp_path_factory.mktemp("keys") / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return playalike.read(log)


@pytest.fixture(scope="module")
def clones(plays):
    with briefly():
        return playalike.clone(plays, holdout=0, minutes=0, settings={"width": 8, "effort": 0.01})


def test_a_match_with_no_input_is_not_learnt_from_unless_the_player_has_no_other(plays):
    chosen, notes = learnable(plays, plays.spec)
    assert dict(plays.table.filter(chosen)["episode"].value_counts().rows()) == {"one": STEPS, "still": STEPS}
    assert [note.code for note in notes] == ["absences"]


def test_never_to_press_the_only_button_is_a_strategy():
    rows = [{"episode": step // STEPS, "player": "ana", "act.defect": step < 9} for step in range(2 * STEPS)]
    plays = playalike.read(rows)
    assert learnable(plays, plays.spec)[0].all()


@pytest.mark.parametrize("foe", [{"x": 1, "y": 2}, {"pos": [1, 2]}, {"position": {"x": 1, "y": 2}}])
def test_a_thing_whose_place_has_other_names_is_refused(clones, foe):
    unusual = [
        {"id": 1, "is_hidden": True},
        {"id": 2, "pos": {"x": 1, "y": 2, "z": 3}, "spin": {"x": 0, "y": 0}},
    ]
    clones["ana"].agent().act(see(0) | {"foes": unusual})
    with pytest.raises(InputError, match=r"lacks pos\.x, pos\.y"):
        clones["ana"].agent().act(see(0) | {"foes": [foe]})


def test_a_key_that_the_log_never_had_is_not_taken_for_no_key(clones):
    agent = clones["ana"].agent()
    assert agent.likelihood(see(0), {"keys": []}) > agent.likelihood(see(0), {"keys": ["Shift"]}) == 0
    with pytest.raises(InputError, match="a list of the keys held"):
        agent.watch(see(0), {"keys": "W"})


def test_given_clones_are_ready_at_the_start_and_answer_with_a_list_at_once(tmp_path, clones, monkeypatch):
    monkeypatch.setattr(stand_in, "compile_ahead", (compiled := []).append)
    with managing(tmp_path, clones=clones) as manager:
        assert [agents.model for agents in compiled] == [clones["ana"].policy]
        manager.handle(opening(players=["ana"]), manager)
        (seat,) = manager.handle(tick(0, [{"observation": see(0)}]), manager)["seats"]
    assert (seat["by"], list(seat["action"]), type(seat["action"]["keys"])) == ("clone", ["keys"], list)


def test_a_match_with_no_key_held_is_kept_and_read_with_the_others(tmp_path):
    with managing(tmp_path) as manager:
        for act in (press, lambda _: {"keys": []}):
            manager.handle(opening(players=["ana"]), manager)
            for step in range(12):
                manager.handle(tick(step, [{"observation": see(step), "action": act(step)}]), manager)
            manager.handle({"type": "close", "match": "m"}, manager)
        assert manager.trainer.wait(240)
        assert manager.trainer.failures == 0
    recorded = playalike.read(tmp_path / "recordings")
    assert (len(recorded), recorded.table["act.keys.W"].null_count(), len(recorded.spec.lists)) == (24, 0, 1)
    assert "empty-column" not in {note.code for note in recorded.notes}

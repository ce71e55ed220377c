import runpy
from pathlib import Path

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

import playalike
from playalike.core.errors import InputError
from playalike.sim import registry

TINY = Path(__file__).with_name("tiny_envs.py")
OWN_GAME = Path(__file__).parents[3] / "examples" / "own_game.py"


def with_seeded_actions(env):
    """A space has a generator of its own, which `reset` does not seed."""
    for seed, agent in enumerate(env.possible_agents):
        env.action_space(agent).seed(seed)
    return env


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", registry.names("game"))
def test_our_games_pass_pettingzoo_s_tests(name):
    parallel_api_test(with_seeded_actions(playalike.pettingzoo_env(name, steps=150)), num_cycles=200)
    parallel_seed_test(lambda: playalike.pettingzoo_env(name))


@pytest.mark.parametrize("name", registry.names("game"))
def test_what_an_environment_gives_is_within_its_spaces(name):
    env = with_seeded_actions(playalike.pettingzoo_env(name, steps=200, render_mode="rgb_array"))
    env.reset(seed=0)
    while env.agents:
        seen, _, _, stopped, _ = env.step({agent: env.action_space(agent).sample() for agent in env.agents})
        assert all(seen[agent] in env.observation_space(agent) for agent in seen)
    assert all(stopped.values())
    assert env.render().shape[1:] == (640, 3)


def test_an_environment_follows_the_rules_and_refuses_a_wrong_action():
    env = playalike.pettingzoo_env("rps")
    env.reset(seed=0)
    assert env.step({"player_0": 1, "player_1": 0})[1] == {"player_0": 3, "player_1": -1}
    with pytest.raises(InputError, match=r"7, is not in Discrete\(3\)"):
        env.step({"player_0": 7})


@pytest.mark.parametrize(
    "name",
    [
        "CartPole-v1",
        "gymnasium:Pendulum-v1",
        "Blackjack-v1",
        f"{TINY}:Turns",
        f"{TINY}:Unequal",
        str(OWN_GAME),
    ],
)
def test_other_people_s_games_conform(name):
    assert playalike.check_game(name, matches=3, steps=30) is None


def test_our_own_game_is_the_same_after_the_round_trip(tmp_path):
    (tmp_path / "wrapped.py").write_text(
        "import playalike\ndef parallel_env():\n    return playalike.pettingzoo_env('rps', steps=20)\n"
    )
    table = playalike.play(str(tmp_path / "wrapped.py"), ["random"] * 2, episodes=1).table
    first, second = (table.filter(seat=seat) for seat in (0, 1))
    assert (
        first["reward"].to_list()
        == np.array([0, 3, -1])[(first["act.action"] - second["act.action"]) % 3].tolist()
    )
    assert first.height == 20


def test_agents_keep_their_own_spaces_and_may_leave_early():
    table = playalike.play(f"{TINY}:Unequal", ["random"] * 2, episodes=8).table
    hare, hound = table.filter(seat=0), table.filter(seat=1)
    assert (set(hare["act.action"]), set(hound["act.action"])) == ({1, 2}, {-1, 0, 1, 2, 3})
    assert (hare["step"].max(), hound["step"].max(), hare["obs.observation.2"].count()) == (4, 11, 0)
    assert (table["reward"] == table["act.action"]).all()


def test_nested_spaces_become_named_fields_and_a_screen_is_thinned():
    plays = playalike.play(f"{TINY}:Nested", ["random"], episodes=5, steps=4)
    assert plays.spec.names("act") == ["action.0.0", "action.0.1", "action.1", "action.2"]
    assert (len(plays.spec.observations), set(plays.table["obs.mood"]) <= {5, 6, 7}) == (5001, True)
    assert np.allclose(plays.table["reward"], plays.table["act.action.1"])


def test_a_log_of_a_gymnasium_game_is_cloned_and_played_again(cli, tmp_path):
    log, clones = tmp_path / "log.csv", tmp_path / "clones"
    assert cli("play", "CartPole-v1", "--agent", "random", "--episodes", 6, "-o", log).status == 0
    assert cli("clone", log, "--game", "CartPole-v1", "--bots", "--method", "dpbm", "-o", clones).status == 0
    assert cli("play", "CartPole-v1", "--agent", f"{clones}:random", "-o", log).status == 0
    assert playalike.read(log).table["reward"].sum() > 80


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("NoSuchThing-v0", "NoSuchThing"),
        ("pettingzoo:no.such_v1", "There is no PettingZoo environment"),
        ("missing.py", "does not exist"),
        (str(TINY), "several games"),
        (f"{TINY}:Turn", 'Did you mean "Turns"'),
        ("boxng", 'Did you mean "boxing"'),
    ],
)
def test_a_wrong_name_is_explained(name, words):
    with pytest.raises(InputError, match=words):
        registry.find_game(name)


def test_a_log_cannot_name_code_to_be_run():
    assert registry.stored_game(str(OWN_GAME)) is registry.stored_game("gymnasium:os:x") is None


def test_the_example_game_runs(capsys):
    runpy.run_path(str(OWN_GAME), run_name="__main__")
    quick, limited = (float(line.split()[1]) for line in capsys.readouterr().out.splitlines())
    assert quick > limited > 0

"""From a log to clones that act, a verdict and a file for an engine."""

import json

import numpy as np
from exported import Session

ACTING = """
import json, sys, playalike
clones, seen = playalike.load("clones"), {"light": "green", "gap": 0.5}
moves = [[clones[f"player{n}"].agent(seed).act(seen)["move"] for seed in range(40)] for n in (0, 1)]
print(json.dumps({"usual": [max(own, key=own.count) for own in moves], "jax": "jax" in sys.modules}))
"""


def test_inspect_counts_the_log(user):
    found = json.loads(user.run("inspect people.csv --map map.toml --json").stdout)
    assert (found["decisions"], found["episodes"], found["players"]) == (1920, 16, 8)


def test_saved_clones_act_as_their_players_do_without_jax(user, clones):
    assert json.loads(user.python(ACTING)) == {"usual": ["right", "left"], "jax": False}


def test_the_judge_finds_the_bots_out(user, tab):
    found = json.loads(
        user.run("judge bots.csv --against people.csv --map map.toml -o verdict --json").stdout
    )
    assert found["auc"] > 0.8
    tab.goto((user.folder / "verdict" / "verdict.html").as_uri())
    assert "human" in tab.inner_text("body").lower()


def test_an_exported_clone_acts_as_its_player_does(user, clones):
    user.run("export clones --player player1 --target onnx -o player1.onnx")
    session = Session(user.folder / "player1.onnx")
    layout, given = session.about["layout"], session.zeros()
    seen = [field["values"].index("green") if "values" in field else 0.5 for field in layout["observation"]]
    given |= {"observation": [seen], "last_action": [[np.nan]], "legal": [[1] * 3]}
    assert layout["action"][0]["values"][int(session(**given)["likeliest_action"][0, 0])] == "left"

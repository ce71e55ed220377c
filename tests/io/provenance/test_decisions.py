import json

import numpy as np
import polars as pl
import pytest
from pingu import FIGHT, act, edge, graph, vertex

import playalike

pytestmark = pytest.mark.usefixtures("brief_training")

SAMPLES = {
    "provenance-data-2023-09-24-08-50-57.xml": (20, 35, 14, 14),
    "Angry_Robots.xml": (1278, 2976, 1193, 596),
    "Car_Tutorial.xml": (141, 717, 140, 140),
    "2D_Provenance.xml": (158, 306, 130, 50),
    "provenancedata.xml": (141, 511, 108, None),
    "AngryBots_3_Merge.xml": (121, 324, 114, 74),
    "Map.xml": (6, 10, 0, None),
}


@pytest.mark.parametrize(("name", "expected"), SAMPLES.items())
def test_the_samples_are_counted(cli, samples, name, expected):
    summary = json.loads(cli("inspect", samples / "pingu-provenance" / name, "--json").out)
    own = {player["player"]: player["decisions"] for player in summary["by_player"]}.get("Player")
    assert (summary["vertices"], summary["edges"], summary["decisions"], own) == expected
    codes = {warning["code"] for warning in summary["warnings"]}
    assert ("summary-graph" in codes, "no-decisions" in codes) == ("Merge" in name, name == "Map.xml")


@pytest.mark.parametrize(("name", "hits"), [("Angry_Robots.xml", 377), ("2D_Provenance.xml", 9)])
def test_every_hit_in_a_sample_is_traced_to_another_s_earlier_activity(samples, name, hits):
    events = playalike.read(samples / "pingu-provenance" / name).events()
    assert events["id"].to_list() == list(range(SAMPLES[name][2]))
    caused = events.join(events, left_on="cause", right_on="id")
    assert (caused["step_right"] < caused["step"]).all()
    assert caused.filter(pl.col("seat") != pl.col("seat_right"), kind="Taking_Hit").height == hits


def test_a_graph_without_activities_says_why_it_has_no_play(cli, log, notes):
    empty, fight = log(graph(vertex("a", "Entity", "Tree")), "map.xml"), log(FIGHT, "fight.xml")
    assert "0 decisions in 0 episodes" in cli("inspect", empty).out
    refused = cli("clone", empty, "-o", empty.parent / "clones")
    assert (refused.status, "none of its vertices is an activity" in refused.err) == (2, True)
    both = playalike.read([empty, fight])
    assert (both.episodes, "map.xml" in notes(both)["no-decisions"]) == (["fight"], True)


def test_only_what_came_before_an_activity_is_observed(log):
    plays = playalike.read(log(FIGHT, "fight.xml"))
    assert plays.spec.names("obs") == ["Health", "Speed.x", "Speed.y"]
    columns = "step", "player", "time", "act.activity", "obs.Health", "obs.Speed.y", "after.Health"
    assert plays.table.select(*columns, "after.influence.Damage").rows() == [
        (0, "Player", 0.5, "Walking", 100, None, 100, 0),
        (0, "Orc", 0.5, "Growling", 30, None, 30, 0),
        (1, "Player", 2, "Shooting", 100, -0.015, 90, 0),
        (2, "Orc", 2, "Taking Hit", 30, None, 17.5, -11.5),
        (3, "Player", 3, "Drinking", 90, 2, 95, 0),
    ]


def test_an_event_follows_its_cause_and_prefers_another_agent_s(log):
    assert playalike.read(log(FIGHT, "fight.xml")).events().select("id", "kind", "seat", "cause").rows() == [
        (0, "Walking", 0, None),
        (1, "Growling", 1, None),
        (2, "Shooting", 0, None),
        (3, "Taking_Hit", 1, 2),
        (4, "Drinking", 0, None),
    ]


def test_the_chain_breaks_ties_even_in_a_circle(log):
    days = [act(name, "a", name, day) for name, day in (("d", "10:Tue"), *((n, "9:Mon") for n in "cbe"))]
    chain = [edge(later, "wasinformedBy", earlier) for later, earlier in ("cb", "be", "ec")]
    plays = playalike.read(log(graph(vertex("a", "Agent", "Ana"), *days, *chain), "days.xml"))
    assert (plays.table["act.activity"].to_list(), "time" in plays.table) == (list("ebcd"), False)


def test_agents_are_told_apart_and_named_as_well_as_they_can_be(log):
    agents = [
        vertex("a", "Agent", "Orc"),
        vertex("b", "Agent", "Orc"),
        vertex("c", "Agent", "Agent", Name="Edda"),
        vertex("d", "Agent", "", ObjectName="Mech"),
        vertex("e", "Agent", ""),
        vertex("f", "Agent", "Idler"),
    ]
    path = log(graph(*agents, *(act(f"{name}1", name, "Idle") for name in "abcde")), "many.xml")
    plays = playalike.read(path, bot_values="orc")
    assert plays.table["player"].to_list() == ["Orc 0", "Orc 1", "Edda", "Mech", "e"]
    assert plays.table["kind"].to_list() == ["bot", "bot", "human", "human", "human"]
    assert set(playalike.read(path).table["kind"]) == {"unknown"}


def test_an_activity_without_an_edge_goes_by_its_object_or_is_nobody_s(log, notes):
    strays = vertex("x", "Activity", "Dying", 4, ObjectID=2) + vertex("y", "Activity", "Dawn", 5)
    plays = playalike.read(
        log(FIGHT.replace("</prov", f"{strays}{edge('y', 'Used', 'sun')}</prov"), "log.xml")
    )
    assert plays.events().select("kind", "seat").rows()[-2:] == [("Dying", 1), ("Dawn", None)]
    assert (len(plays), notes(plays).keys()) == (6, {"no-agent", "loose-edges"})


def test_inputs_are_the_controls_and_a_frame_is_one_decision(log):
    frames = graph(
        vertex("a", "Agent", "Ana", Balls=0),
        vertex("b", "Agent", "Wall"),
        act("1", "a", "Walk", 0.02, XInput="0,25", ShootInput=False, Balls=2),
        act("2", "a", "Walk", 0.04, XInput=-1, Balls=2),
        act("3", "a", "Throw", 0.04, ShootInput=True, Balls=1),
        act("4", "b", "Hit", 0.05),
        edge("4", "WasInfluencedBy", "3"),
    )
    plays = playalike.read(log(frames, "frames.xml"))
    assert plays.spec.names("act") == ["X", "Shoot"]
    assert plays.table.select("step", "act.X", "act.Shoot", "obs.Balls", "after.Balls").rows() == [
        (0, 0.25, False, 0, 2),
        (1, -1, True, 2, 1),
    ]
    assert plays.events().select("step", "kind", "cause").rows()[2:] == [(1, "Throw", None), (1, "Hit", 2)]


def test_a_sample_is_cloned(samples):
    plays = playalike.read(samples / "pingu-provenance" / "Angry_Robots.xml", bot_values="Enemy")
    agent = playalike.clone(plays, holdout=0, settings={"width": 16, "effort": 0.1})["Player"].agent()
    odds = agent.probabilities(dict.fromkeys(plays.spec.names("obs")) | {"Health": 100})["activity"]
    assert odds["Shooting"] + odds["Walking"] > 0.5


def test_tagged_enemies_are_judged_against_the_players_of_many_sessions(cli, log):
    dice = np.random.default_rng(0)
    for session in range(6):
        parts = [vertex("a", "Agent", "Player"), vertex("b", "Agent", "Orc", ObjectTag="Enemy")]
        for turn in range(200):
            parts.append(act(f"a{turn}", "a", dice.choice(["Walk", "Shoot", "Jump"]), turn))
            parts.append(act(f"b{turn}", "b", ["Walk", "Shoot", "Jump"][(turn + session) % 3], turn))
        folder = log(graph(*parts), f"sessions/{session}.xml").parent
    run = cli("judge", folder, "--player", "@file,player", "--bot-values", "Enemy", "--json")
    assert json.loads(run.out)["likeness"]["score"]["value"] < 0.2

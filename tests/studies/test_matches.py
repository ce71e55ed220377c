"""Studies in which the judges play."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import polars as pl
import pytest
from serving import until
from studies.running import Served, ServedApart, made_study
from websockets.sync.client import connect

from playalike.studies.matches import classify_opponent

NO_PRACTICE = ("^practice = true", "practice = false")


def played(served, judge, is_there=True):
    """All that their page is sent."""
    seat, messages = judge.http.post("/api/match").raise_for_status().json(), []
    with connect(served.address.replace("http", "ws") + seat["socket"], proxy=None, max_size=None) as socket:
        socket.send(json.dumps({"token": seat["token"]}))
        while not messages or messages[-1].get("scene", {}).get("scene") != "result":
            if is_there:
                socket.send(
                    json.dumps({"down": messages[0]["game"]["bindings"][0]["label"]} if messages else {})
                )
            try:
                messages.append(json.loads(socket.recv(0.05)))
            except TimeoutError:
                continue
    return messages


def exported(cli, folder, name="answers.csv"):
    assert cli("study", "export", folder).status == 0
    return pl.read_csv(folder / "results" / name)


def players_recorded(folder):
    files = (folder / "matches" / "recordings").rglob("*.parquet")
    return {player for file in files for player in pl.read_parquet(file.read_bytes())["player"]}


def test_two_judges_meet_and_each_sees_the_other_swapped_for_a_clone(tmp_path, cli):
    changes = [NO_PRACTICE, ("^wait = 120", "wait = 2\nsteps = 120"), ("= 12, last = 25", "= 50, last = 50")]
    folder = made_study(
        tmp_path / "study", "substitution", {"game": "elements"}, [*changes, ("^trials = 1", "trials = 2")]
    )
    with ServedApart(folder) as served, ThreadPoolExecutor() as threads:
        judges = [served.judge(), served.judge()]
        for _ in range(2):
            states = [judge.go_to("match") for judge in judges]
            assert judges[0].send(states[0]["number"], {}).json()["detail"] == "Play the match first."
            sent = list(threads.map(lambda judge: played(served, judge), judges))
            for judge, messages in zip(judges, sent, strict=True):
                game, page = messages[0]["game"], judge.state["page"]
                others = [name for seat, name in enumerate(game["names"]) if seat != game["seat"]]
                assert [question["text"] for question in page["questions"]] == others
                everything = json.dumps([messages, page])
                assert not [word for word in ("heuristic", "dpbm", "swapped", "judge-") if word in everything]
            until(lambda: len(list(folder.rglob("player-*/*.safetensors"))) == 2)
        codes = [judge.go_to("end")["page"]["code"] for judge in judges]
        until(lambda: len(list(folder.rglob("*.parquet"))) == 4)

        answers = exported(cli, folder)
        assert answers.filter(swapped=True, trial=2)["condition"].to_list() == ["dpbm", "dpbm"]
        assert answers.filter(swapped=False).select("condition", "stood_in").rows() == [("heuristic", 1)] * 8
        models = pl.read_csv(folder / "results" / "models.csv")
        assert sorted(models["judge"]) == sorted(codes)
        assert (models["accuracy"] > 0.9).all(), "they held one key, which is easily learnt"

        judges[0].http.post("/api/withdraw")
        until(lambda: players_recorded(folder) == {codes[1], "(bot)"})
        judges[1].http.post("/api/withdraw")
    # The server was killed before it could take them out of the recordings.
    cli("forget", codes[1], folder)
    assert players_recorded(folder) == {"(bot)"}
    assert not list(folder.rglob("player-*"))


@pytest.mark.parametrize(
    ("deciders", "inputs", "is_theirs", "condition"),
    [
        ({None: 95, "clone": 5}, 9, True, "human"),
        ({None: 100}, 0, True, "mixed"),
        ({None: 85, "clone": 15}, 9, True, "mixed"),
        ({None: 95, "clone": 5}, 9, False, "mixed"),
        ({None: 60, "clone": 30, "bot": 10}, 9, False, "dpbm"),
    ],
)
def test_a_seat_is_named_for_what_played_it(deciders, inputs, is_theirs, condition):
    table = SimpleNamespace(
        deciders=[Counter(deciders)], inputs=[inputs], guests={0: None} if is_theirs else {}
    )
    assert classify_opponent(table, 0, {"clone": "dpbm"}).condition == condition


def test_each_opponent_is_played_and_rated_and_a_match_that_was_missed_is_played_again(tmp_path, cli):
    opponents = {"stock": "state-machine", "slow": "state-machine+reaction=0.3"}
    changes = [("^# steps = .*", "steps = 45\nwait = 0.5")]
    folder = made_study(tmp_path / "study", "rating", {"game": "boxing", "opponents": opponents}, changes)
    with Served(folder) as served:
        judge = served.judge()
        assert judge.go_to("match")["page"]["is_practice"]
        played(served, judge)
        state = judge.state
        played(served, judge, is_there=False)
        assert judge.state == state
        for rating in (3, 8):
            assert "state-machine" not in json.dumps(played(served, judge))
            judge.answer(movement=rating)
        assert judge.http.post("/api/match").status_code == 409
        until(lambda: set(opponents.values()) <= players_recorded(folder))
    assert exported(cli, folder).filter(item="movement").select("condition", "rating").rows() == [
        ("stock", 3),
        ("slow", 8),
    ]


def test_a_link_to_the_lobby_seats_no_stranger(tmp_path):
    with Served(made_study(tmp_path / "study", "substitution", {"game": "rps"}, [NO_PRACTICE])) as served:
        judge = served.judge()
        judge.go_to("match")
        seats = [judge.http.post("/api/match").json() for _ in range(2)]
        assert seats[0]["socket"] == seats[1]["socket"]
        with connect(served.address.replace("http", "ws") + seats[0]["socket"], proxy=None) as socket:
            socket.send(json.dumps({"join": "stranger"}))
            assert "refused" in json.loads(socket.recv(60))

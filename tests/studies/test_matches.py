"""Studies in which the judges play."""

import json
from concurrent.futures import ThreadPoolExecutor

import polars as pl
from serving import until
from studies.running import Served, made_study
from websockets.sync.client import connect

NO_PRACTICE = ("^practice = true", "practice = false")


def played(served, judge, is_there=True):
    """All that their page is sent."""
    seat, messages = judge.http.post("/api/match").raise_for_status().json(), []
    with connect(served.address.replace("http", "ws") + seat["socket"], proxy=None, max_size=None) as socket:
        socket.send(json.dumps({"token": seat["token"]}))
        while not messages or messages[-1].get("scene", {}).get("scene") != "result":
            if is_there:
                socket.send("{}")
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


def test_two_judges_meet_and_each_sees_the_other_swapped(tmp_path, cli):
    changes = [
        NO_PRACTICE,
        ("^wait = 120", "wait = 2\nsteps = 200"),
        ("first = 12, last = 25", "first = 120, last = 120"),
    ]
    folder = made_study(tmp_path / "study", "substitution", {"game": "elements"}, changes)
    with Served(folder) as served, ThreadPoolExecutor() as threads:
        judges = [served.judge(), served.judge()]
        states = [judge.go_to("match") for judge in judges]
        assert judges[0].send(states[0]["number"], {}).json()["detail"] == "Play the match first."
        sent = list(threads.map(lambda judge: played(served, judge), judges))
        for judge, messages in zip(judges, sent, strict=True):
            game, page = messages[0]["game"], judge.state["page"]
            others = [name for seat, name in enumerate(game["names"]) if seat != game["seat"]]
            assert [question["text"] for question in page["questions"]] == others
            everything = json.dumps([messages, page])
            assert not [word for word in ("heuristic", "dpbm", "swapped", "judge-") if word in everything]
        codes = [judge.go_to("end")["page"]["code"] for judge in judges]
        until(lambda: len(list(folder.rglob("*.parquet"))) == 2)

        answers = exported(cli, folder)
        assert answers.group_by("judge").agg(pl.col("swapped").sum())["swapped"].to_list() == [1, 1]
        assert set(answers.filter(swapped=False)["condition"]) == {"heuristic"}
        assert set(answers["kind"]) == {"bot"}
        models = pl.read_csv(folder / "results" / "models.csv")
        assert sorted(models["judge"]) == sorted(codes)
        assert (models["accuracy"] == 1).all(), "they never pressed a key, which is easily learnt"

        judges[0].http.post("/api/withdraw")
        until(lambda: players_recorded(folder) == {codes[1], "(bot)"})


def test_each_opponent_is_played_and_rated_and_a_match_that_was_missed_is_played_again(tmp_path, cli):
    opponents = {"stock": "state-machine", "slow": "state-machine+reaction=0.3"}
    changes = [("^# steps = .*", "steps = 90\nwait = 0.5")]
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

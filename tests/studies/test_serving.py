"""A study over HTTP, from a judge's side and from the owner's."""

import csv
import io
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from studies.running import PLAYERS, Judge, Served, ServedApart, first_answers, made_study

from playalike.studies.pages import AGREES, DECLINES

PROLIFIC = [
    (r'^completed = ""', 'completed = "C0DE"'),
    (r'^declined = ""', 'declined = "http://127.0.0.1/no"'),
]
PROLIFIC += [(r'^inattentive = ""', 'inattentive = "CARELESS"')]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with ServedApart(
        made_study(tmp_path_factory.mktemp("serving") / "study", "pairwise", changes=PROLIFIC), is_fresh=True
    ) as running:
        yield running


def table(served, name="answers.csv"):
    text = served.owner.get(f"/api/results/{name}").raise_for_status().content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.glob("answers.sqlite*"))


def counts(served):
    return served.owner.get("/api/results").json()["counts"]


def finish_carelessly(judge, failures):
    """They fail their first so many checks. Gives their last page."""
    while (page := judge.state["page"])["kind"] != "end":
        values = {name: "Hm." for name, value in first_answers(page).items() if value == "Because."}
        if "opinion" in first_answers(page) and (failures := failures - 1) >= 0:
            values["opinion"] = "Neither"
        judge.answer(**values)
    return page


def test_nothing_is_kept_before_consent_or_after_a_refusal(served):
    before, judge = counts(served), served.judge()
    assert judge.state["page"]["questions"][0]["name"] == "consent"
    assert counts(served) == before
    for _ in range(2):
        end = judge.send(0, {"consent": DECLINES}).json()["page"]
    assert (end["kind"], end["redirect"]) == ("end", "http://127.0.0.1/no")
    assert counts(served) == before | {"declined": before["declined"] + 1}


def test_prolific_sends_a_judge_back_only_at_the_end_and_their_id_is_not_kept(served):
    judge = served.judge(PROLIFIC_PID="5f1c0ffee", STUDY_ID="st-1", SESSION_ID="se-1")
    while (state := judge.state)["page"]["kind"] != "end":
        assert "C0DE" not in json.dumps(state)
        judge.answer()
    assert state["page"]["redirect"] == "https://app.prolific.com/submissions/complete?cc=C0DE"
    (row,) = (row for row in table(served, "judges.csv") if row["judge"] == state["page"]["code"])
    assert (row["prolific_study"], row["prolific_session"], row["finished"]) == ("st-1", "se-1", "true")
    assert b"5f1c0ffee" not in on_disk(served.folder)
    assert served.judge(PROLIFIC_PID="5f1c0ffee").state["page"] == state["page"]


def test_the_owners_counts_and_files_follow_the_answers(tmp_path):
    with Served(made_study(tmp_path / "study", "pairwise")) as served:

        def summary():
            found = served.owner.get("/api/results").json()
            return [found["counts"][name] for name in ("started", "finished", "excluded")], found["files"]

        assert summary() == ([0, 0, 0], ["answers.csv"])
        (judge := served.judge()).answer()
        assert summary() == ([1, 0, 0], ["answers.csv", "judges.csv"])
        while "opinion" not in first_answers(judge.answer()["page"]):
            pass
        judge.answer(opinion="Neither")
        judge.go_to("end")
        tables = ["answers.csv", "questions.csv", "judges.csv"]
        assert summary() == ([1, 1, 1], tables)
        refusal = served.owner.get("/api/results/report.html").json()["detail"]
        assert refusal.endswith("marked as excluded, so there is nothing to analyse.")
        (other := served.judge()).go_to("end")
        assert summary() == ([2, 2, 1], [*tables, "report.html"])
        for one in (judge, other):
            one.http.post("/api/withdraw")
        assert (summary(), counts(served)["withdrawn"]) == (([0, 0, 0], ["answers.csv"]), 2)


@pytest.mark.parametrize("source", ["", "results"])
@pytest.mark.parametrize("is_one_excluded", [False, True])
@pytest.mark.parametrize("design", ["pairwise", "rating"])
def test_erased_words_leave_the_results_when_no_judge_is_left(tmp_path, cli, design, is_one_excluded, source):
    folder = made_study(tmp_path / "study", design, changes=[(r"^trials = \d+", "trials = 1")])

    def files_with_their_words():
        cli("study", "export", folder)
        run = cli("study", "analyse", folder / source, "-o", folder / "results")
        return run, {path.name for path in (folder / "results").iterdir() if b"Because." in path.read_bytes()}

    with Served(folder) as served:
        code = served.judge().go_to("end")["page"]["code"]
        assert files_with_their_words()[1] >= {"report.html", "results.json", "questions.csv"}
        if is_one_excluded:
            finish_carelessly(served.judge(), failures=1)
        served.owner.delete(f"/api/judges/{code}")
    run, files = files_with_their_words()
    assert (files, run.status != 0, "--everyone" in run.err) == (set(), True, is_one_excluded)
    assert "Removed the earlier results" in run.err


@pytest.mark.parametrize("params", [{}, {"PROLIFIC_PID": " "}, {"PROLIFIC_PID": "{{%PROLIFIC_PID%}}"}])
def test_a_prolific_study_admits_nobody_without_an_id(served, params):
    before, visitor = counts(served), Judge(served.client("k" * 32, **params))
    for state in (visitor.state, *(visitor.send(0, {"consent": say}).json() for say in (AGREES, DECLINES))):
        page = state["page"]
        assert (page["heading"], page["redirect"]) == ("Please open this study from Prolific", None)
    assert counts(served) == before
    assert Judge(served.client("k" * 32, participant=f"lab {params}")).answer()["number"] == 1


def test_no_id_is_needed_to_go_on_to_preview_or_to_rehearse(tmp_path, cli):
    folder = made_study(tmp_path / "study", "pairwise")
    with Served(folder) as served:
        Judge(served.client("k" * 32)).answer()
    file = folder / "study.toml"
    file.write_text(file.read_text().replace('completed = ""', 'completed = "C0DE"'))
    for is_preview in (False, True):
        with Served(folder, is_preview) as served:
            assert Judge(served.client("k" * 32)).go_to("end")["page"]["code"]
    assert json.loads(cli("study", "dry-run", folder, "--judges", 3, "--json").out)["counts"]["judges"] == 3


def test_serve_and_the_owners_page_give_one_link(served, tmp_path):
    link = served.owner.get("/api/results").json()["link"]
    ids = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    assert link == f"{served.address}/?{ids}"
    printed = served.folder.with_suffix(".log").read_text()
    assert f"For Prolific: {link}\n" in printed
    assert f"{served.address}/\n" not in printed

    renamed = [('^completed = ""', 'completed = "C0DE"\nparticipant = "who"')]
    for name, changes, query in (("a", [], ""), ("b", renamed, "?" + ids.replace("PROLIFIC_PID=", "who="))):
        folder = made_study(tmp_path / name, "pairwise", changes=changes)
        with Served(folder, origins=["https://study.example.org"]) as proxied:
            assert proxied.owner.get("/api/results").json()["link"] == f"https://study.example.org/{query}"


@pytest.mark.parametrize(
    ("checks", "failures", "code"), [(1, 1, "C0DE"), (2, 1, "C0DE"), (2, 2, "CARELESS"), (3, 2, "C0DE")]
)
def test_the_inattentive_code_takes_two_failed_checks_and_none_passed(
    tmp_path, caplog, checks, failures, code
):
    changes = [*PROLIFIC, ("^attention_checks = 2", f"attention_checks = {checks}")]
    with Served(made_study(tmp_path / "study", "rating", changes=changes)) as served:
        assert finish_carelessly(served.judge(), failures)["redirect"].endswith(code)
    assert ("Nobody will get" in caplog.text) == (checks == 1)


def test_a_failed_check_excludes(served, cli, tmp_path):
    end = finish_carelessly(served.judge(), failures=1)
    (row,) = (row for row in table(served, "judges.csv") if row["judge"] == end["code"])
    assert (row["checks_failed"], row["excluded"]) == ("1", "failed an attention check")
    assert "whom the report leaves out" in cli("study", "export", served.folder, "-o", tmp_path).err
    other = served.judge()
    other.go_to("pairwise")
    other.answer()
    assert "1 judge (failed an attention check)" in cli("study", "analyse", served.folder, "-o", tmp_path).err


def test_an_answer_sent_many_times_at_once_is_kept_once(served):
    judge = served.judge()
    with ThreadPoolExecutor(8) as threads:
        while (state := judge.state)["page"]["kind"] != "end":
            sending = [(state["number"], first_answers(state["page"]))] * 8
            replies = [reply.json() for reply in threads.map(lambda given: judge.send(*given), sending)]
            assert {reply["number"] for reply in replies} == {state["number"] + 1}
            assert not any("was_answered" in reply for reply in replies)
    trials = [row["trial"] for row in table(served) if row["judge"] == state["page"]["code"]]
    assert trials == [str(trial) for trial in range(1, 10)]


def test_the_first_answer_stands_and_no_page_can_be_skipped(served):
    judge = served.judge()
    judge.go_to("pairwise")
    number = judge.answer()["number"]
    judge.answer(reason="the first")
    assert judge.send(number, {"chosen": "B", "sureness": 1, "reason": "the second"}).json()["was_answered"]
    assert judge.send(number + 3, {"chosen": "B", "sureness": 1}).json()["number"] == number + 1
    reasons = [row["reason"] for row in table(served)]
    assert "the first" in reasons
    assert "the second" not in reasons


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"sureness": 3}, "Please answer"),
        ({"chosen": "C", "sureness": 3}, "one of the options"),
        ({"chosen": ["A"], "sureness": 3}, "one of the options"),
        ({"chosen": "A", "sureness": 6}, "from 1 to 5"),
        ({"chosen": "A", "sureness": True}, "from 1 to 5"),
        ({"chosen": "A", "sureness": 3, "reason": "x" * 5001}, "5,000 characters"),
        ({"chosen": "A", "sureness": 3, "extra": 1}, "no question 'extra'"),
    ],
)
def test_a_bad_answer_is_refused_and_changes_nothing(served, values, cause):
    judge = served.judge()
    state = judge.go_to("pairwise")
    reply = judge.send(state["number"], values)
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]
    assert judge.state == state


def test_bodies_that_are_no_answer_are_refused(served):
    http = served.judge().http
    bodies = [b"", b"[]", b"\xff", b"[" * 100_000, b'{"number": -1}', b'{"number": 1e30}', b" " * 600_000]
    assert [http.post("/api/answer", content=body).status_code for body in bodies] == [422] * 6 + [413]


def test_free_text_stays_text(served):
    judge = served.judge()
    judge.go_to("pairwise")
    body = '{"number": %d, "values": {"chosen": "A", "sureness": 1, "reason": "=1+1 <b>é\\ud83d"}}'
    judge.http.post("/api/answer", content=body % judge.answer()["number"]).raise_for_status()
    assert "'=1+1 <b>é?" in [row["reason"] for row in table(served)]
    assert "<b>é" not in served.owner.get("/api/results/report.html").raise_for_status().text


def test_nothing_but_the_play_tells_the_clips_apart(served):
    judge, headers = served.judge(), set()
    while (state := judge.go_to("pairwise", "end"))["page"]["kind"] != "end":
        assert not [word for word in (*PLAYERS.values(), "simulated", ".json") if word in json.dumps(state)]
        for place in range(2):
            reply = judge.http.get(f"/api/clips/{state['number']}/{place}").raise_for_status()
            headers.add(tuple(item for item in reply.headers.items() if item[0] != "date"))
        assert judge.http.get(f"/api/clips/{state['number'] + 1}/0").status_code == 404
        judge.answer()
    assert len(headers) == 1


def test_results_need_the_owners_token(served):
    judge = served.judge()
    judge.answer()
    for path in ("/api/results", "/api/results/answers.csv", "/api/results/report.html"):
        assert judge.http.get(path).status_code == 401
    assert judge.http.delete("/api/judges/x").status_code == 401
    for path in ("/clips.csv", "/answers.sqlite", "/static/%2e%2e/guard.py", "/clips/00.json.gz"):
        assert judge.http.get(path).status_code == 404


def test_withdrawing_erases_every_trace(served):
    judge = served.judge(SESSION_ID="a-session-to-forget")
    judge.go_to("pairwise")
    judge.answer(reason="words to be forgotten")
    assert b"words to be forgotten" in on_disk(served.folder)
    assert judge.http.post("/api/withdraw").json()["page"]["heading"] == "You have withdrawn"
    assert b"forgot" not in on_disk(served.folder)
    assert b"to-forget" not in on_disk(served.folder)
    assert judge.send(0, {"consent": "I agree to take part"}).json()["page"]["kind"] == "end"


def test_the_owner_erases_by_code_or_by_id(served):
    code = served.judge().go_to("end")["page"]["code"]
    other = served.judge(PROLIFIC_PID="p/77").go_to("end")["page"]["code"]
    erased = [served.owner.delete(f"/api/judges/{name}").json()["erased"] for name in (code, "p/77", code)]
    assert erased == [True, True, False]
    assert not {code, other} & {row["judge"] for row in table(served)}


def test_answers_outlive_a_kill_and_can_be_exported_meanwhile(tmp_path, cli):
    folder = made_study(tmp_path / "study", "pairwise")
    with ServedApart(folder) as first:
        judge = first.judge()
        judge.go_to("pairwise")
        judge.answer()
        state = judge.answer(reason="kept")
        assert json.loads(cli("study", "export", folder, "--json").out)["rows"] == 1
        assert "already being served" in cli("study", "serve", folder, "--port", 0).err
        assert "results page" in cli("forget", "someone", folder).err
    (folder / "study.toml").write_text(
        (folder / "study.toml").read_text().replace("trials = 9", "trials = 3")
    )
    with ServedApart(folder, port=first.owner.base_url.port) as second:
        assert Judge(second.client(judge.http.headers["authorization"][7:])).state == state
        assert second.judge().state["count"] == state["count"] - 6
        (row,) = table(second)
    assert row["reason"] == "kept"
    file = folder / "study.toml"
    file.write_text(file.read_text().replace("[exclude]", f'[exclude]\n{row["judge"]} = "a colleague"'))
    assert "Every judge who answered is marked as excluded" in cli("study", "analyse", folder).err
    assert "removed" in cli("forget", row["judge"], folder).out
    assert b"kept" not in on_disk(folder).replace(b"is kept", b"")


def test_a_covert_study_keeps_only_those_who_consent_afterwards(tmp_path, cli):
    changes = [("^covert = false", "covert = true"), ("^trials = 9", "trials = 1")]
    with Served(made_study(tmp_path / "study", "pairwise", changes=changes)) as served:
        judges = [served.judge() for _ in range(3)]
        for judge in judges:
            while "consent" not in first_answers(judge.answer()["page"]):
                pass
        assert table(served) == []
        judges[0].answer(consent=DECLINES)
        assert judges[1].answer()["page"]["heading"] == "About you"
        assert (len(table(served)), counts(served)["started"]) == (1, 2)
    # All began days ago. Only the time since the last answer counts.
    for hours, left in ((23, 2), (2, 1)):
        with sqlite3.connect(served.folder / "answers.sqlite") as db:
            db.execute("UPDATE judges SET started = started - 72 * 3600")
            db.execute("UPDATE pages SET at = at - 3600 * iif(number = 0, 72, ?)", [hours])
        db.close()
        assert cli("study", "export", served.folder).status == 0
        with Served(served.folder) as served:
            assert (len(table(served)), counts(served)["started"]) == (1, left)


def test_a_preview_keeps_nothing_and_a_full_study_turns_people_away(tmp_path):
    folder = made_study(tmp_path / "study", "grouping", changes=[("^most_judges = 2000", "most_judges = 1")])
    with ServedApart(folder, "--preview") as served:
        judge = served.judge()
        state = judge.go_to("grouping")
        assert state["is_preview"]
        reply = judge.send(state["number"], first_answers(state["page"]) | {"group-1": "Group A"})
        assert reply.json()["detail"] == "Group A can have only 2 clips."
        judge.go_to("end")
        assert {row["dry_run"] for row in table(served)} == {"true"}
        assert served.judge().state["page"]["heading"] == "This study is full"
    assert not (folder / "answers.sqlite").exists()


def test_forgetting_a_judge_counts_answers_and_clears_exports_and_results(tmp_path, request):
    folder = made_study(tmp_path / "study", "pairwise")
    with Served(folder) as served:
        for reason in ("mine, and\nmine alone", "another's"):
            judge = served.judge(PROLIFIC_PID=reason[:4])
            judge.go_to("pairwise")
            judge.answer()
            judge.answer(reason=reason)
            judge.go_to("end")
    # Uvicorn resets logging as it starts, and absl's handler then closes pytest's stream if capsys is on.
    cli = request.getfixturevalue("cli")
    assert cli("study", "export", folder, "-o", tmp_path / "export").status == 0
    assert cli("study", "analyse", folder).status == 0
    out = cli("forget", "mine", tmp_path / "export", folder).out
    assert ("answers" in out, "decision" in out, "Done" in out) == (True, False, True)
    assert not [f for f in tmp_path.rglob("*.*") if f.is_file() and b"mine alone" in f.read_bytes()]
    assert b"another's" in (tmp_path / "export" / "answers.csv").read_bytes()

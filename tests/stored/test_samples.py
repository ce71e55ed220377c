"""Files that earlier versions wrote still open, and hold what they held."""

import ast
import json
import shutil
import subprocess
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from canvas import COLOURS
from exported import Session
from needs import needed
from stored import contents
from stored.scripted_play import ON_GREEN
from stored.sharing import joined
from stored.versions import FORMATS, SHORT_LIVED, folders, present_folder
from studies.browsing import Participant

import playalike
from playalike.api.studies import running
from playalike.live.sharing.ledger import Ledger
from playalike.live.sharing.share import hash_name
from playalike.live.takeover.store import Store
from playalike.sim.registry import find_game
from playalike.studies.clips.catalogue import read_catalogue
from playalike.studies.study import Study
from playalike.studies.workflows import load_answers
from playalike.tuning.loop.fitted import Fitted
from playalike.web.serving import serving

PACKAGE = Path(playalike.__file__).parent
GREEN = {"light": "green", "gap": 4.5}


def each(kind):
    return pytest.mark.parametrize("stored", folders(kind), ids=lambda folder: folder.name)


def check_same(found, noted):
    """What a later version adds is welcome."""
    found, noted = contents.flattened(found), contents.flattened(noted)
    assert {place: found.get(place, "missing") for place in noted} == pytest.approx(noted, abs=1e-4)


def declared_versions():
    """Each `VERSION = 1`, `FORMAT = 1` and `bundle.BundleFormat(...)` at the top of a module."""
    for file in PACKAGE.rglob("*.py"):
        module = ".".join(file.relative_to(PACKAGE).with_suffix("").parts)
        text = file.read_text("utf-8")
        for line in ast.parse(text).body if "VERSION" in text or "Format" in text or "FORMAT" in text else ():
            if isinstance(line, ast.Assign):
                names, values = (getattr(side, "elts", [side]) for side in (line.targets[0], line.value))
                for name, value in zip(map(ast.unparse, names), map(ast.unparse, values), strict=False):
                    if value.startswith("bundle.BundleFormat(") or (
                        name in ("VERSION", "FORMAT") and value.isdecimal()
                    ):
                        yield f"{module}:{name}"


def test_every_format_has_a_sample_of_its_present_version():
    listed = {place for places in FORMATS.values() for place in places} | SHORT_LIVED
    assert set(declared_versions()) == listed, "List it in versions.py, and give it a maker in make.py."
    assert [kind for kind in FORMATS if not present_folder(kind).is_dir()] == [], "Run: make samples"


@pytest.mark.parametrize("stored", folders("plays") + folders("provenance"), ids=lambda folder: folder.name)
def test_logs_give_every_value(sample):
    for name, noted in sample.holds.items():
        plays = playalike.read(sample.folder / name)
        check_same(contents.of_plays(plays), noted)
        assert len(plays) == len(noted["table"]["step"]["values"])


@each("clones")
@pytest.mark.parametrize("method", ["style", "dpbm", "graph"])
def test_clones_give_the_same_probabilities_and_can_be_reported_on(sample, method):
    clones = playalike.load(sample.folder / method)
    check_same(
        contents.of_clones(clones, playalike.read(sample.folder / "log.parquet")), sample.holds[method]
    )
    for player, habit in ON_GREEN.items():
        chances = clones[player].agent().probabilities(GREEN)["move"]
        assert max(chances, key=chances.get) == habit
    assert "ana" in playalike.write_report(clones, sample.folder).read_text("utf-8")


@pytest.mark.parametrize("stored", folders("clones")[1:], ids=lambda folder: folder.name)
@pytest.mark.parametrize("log", ["hunt", "errands"])
def test_clones_of_raw_logs_give_the_same_probabilities(sample, log):
    noted = sample.holds["raw"][log]
    check_same(
        contents.of_records(playalike.load(sample.folder / log)["ana"], noted["rows"]), noted["chances"]
    )


@each("tuning")
def test_tuned_clones_give_the_same_probabilities(sample):
    log = playalike.read(sample.folder / "log.parquet")
    for name, folder in (("tuned", "tuned"), ("latest", "run/latest")):
        check_same(contents.of_clones(playalike.load(sample.folder / folder), log), sample.holds[name])
    report = playalike.write_report(playalike.load(sample.folder / "tuned"), sample.folder)
    assert "ana" in report.read_text("utf-8")


@each("tuning")
def test_tuning_resumes_where_it_was(sample):
    log, noted, run = playalike.read(sample.folder / "log.parquet"), sample.holds, sample.folder / "run"
    resumed = playalike.clone(
        log, method="gail", game="rps", settings=noted["settings"], checkpoints=run, resume=True
    )
    assert resumed.quality["tuning"]["steps"] == noted["steps"]
    # This is saved anew from what was restored.
    check_same(contents.of_clones(playalike.load(run / "latest"), log), noted["latest"])


@each("detector")
@pytest.mark.parametrize("learner", ["trees", "recurrent", "outliers"])
def test_detectors_give_the_same_scores(sample, learner):
    detector, log = playalike.load_detector(sample.folder / learner), sample.folder / "log.parquet"
    found = contents.of_detector(detector, playalike.read(log))
    check_same(found, sample.holds[learner])
    scores = dict(zip(found["player"]["values"], found["score"]["values"], strict=True))
    assert min(scores["bot 0"], scores["bot 1"]) > max(scores["player 0"], scores["player 1"])


@each("limits")
def test_fitted_limits_keep_their_amounts_and_their_clones(sample):
    fitted, log = Fitted.load(sample.folder, find_game("rps")), playalike.read(sample.folder / "log.parquet")
    check_same({"amounts": fitted.amounts, "habits": contents.of_clones(fitted.clones, log)}, sample.holds)
    played = playalike.play("rps", [f"random+fitted={sample.folder}", "random"], episodes=1, steps=5)
    assert len(played) == 10


@each("onnx")
def test_an_exported_clone_runs_by_its_description(sample):
    session, noted = Session(sample.folder / "ana.onnx"), sample.holds
    at_first = {"memory": 0, "legal": 1}
    given = {name: zeros + at_first.get(name, np.nan) for name, zeros in session.zeros().items()}
    given["observation"] = [
        [
            field["values"].index(noted["seen"][field["name"]])
            if "values" in field
            else noted["seen"][field["name"]]
            for field in session.about["layout"]["observation"]
        ]
    ]
    assert session(**given)["probabilities"][0].tolist() == pytest.approx(noted["chances"], abs=1e-4)
    assert described_by_the_client(sample.folder / "ana.onnx")["layout"] == noted["layout"]


def described_by_the_client(file):
    """The browser's client is the only reader of that description."""
    client = (Path(__file__).parents[2] / "clients" / "browser" / "file.mjs").as_uri()
    script = f"""
        import {{ readFileSync }} from "node:fs";
        import {{ description }} from "{client}";
        console.log(JSON.stringify(description(readFileSync(process.argv[1]))));
    """
    command = [needed(shutil.which("node"), "node on PATH"), "--input-type=module", "-e", script, file]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


@each("store")
def test_a_store_keeps_its_recordings_and_its_clones_stand_in(sample, monkeypatch):
    monkeypatch.setattr("playalike.live.manager.FILING_SECONDS", 0)
    for game, noted in sample.holds.items():
        check_same(contents.of_store(sample.folder / "store", game), noted)
    with playalike.StandIns(sample.folder / "store") as stand_ins:
        for game in sample.holds:
            match = stand_ins.match(game, list(ON_GREEN), deadline=0)
            seats = match.tick([{"observation": GREEN}] * 2, time=0)
            assert [seat["by"] for seat in seats] == ["clone", "clone"]


@each("share")
def test_a_share_gives_its_play_to_a_new_store_and_keeps_its_notices(sample):
    place = sample.folder / "share"
    with joined(sample.folder / "new", place) as (store, ledger, exchange):
        exchange.import_matches("lights", "ana")
        borrowed = playalike.read(store.recording("lights", 1))
        check_same(contents.of_table(borrowed.table), sample.holds)
        assert [ledger.life(hash_name(name)) for name in ("gone", "ana")] == [1, 0]
    with closing(Store(sample.folder / "store")) as sender:
        assert (Ledger(sender).unsent_count, Ledger(sender).life(hash_name("gone"))) == (0, 1)


@each("study")
def test_a_study_keeps_its_answers_and_can_be_analysed(sample, cli):
    study = Study.open(sample.folder / "study")
    found = {
        "plan": study.plan.model_dump(mode="json"),
        "clips": list(map(asdict, read_catalogue(study.folder))),
        "answers": contents.of_answers(load_answers(study)),
    }
    check_same(found, sample.holds)
    assert cli("study", "analyse", study.folder).status == 0


@each("study")
def test_a_study_goes_on_and_its_films_play(sample, browser):
    study = Study.open(sample.folder / "study")
    with running(study, "the owner's token", []) as app, serving(app) as address, browser.new_page() as tab:
        Participant(tab, address + "?participant=scripted 0").go_to("end")
        assert tab.inner_text("#code") == sample.holds["answers"]["judges"]["judge"]["values"][0]
        judge = Participant(tab, address + "?participant=new")
        while judge.kind and not tab.locator(".clip").count():
            judge.fill_in()
            judge.go_on()
        judge.watch()
        assert tab.evaluate(COLOURS) > 5

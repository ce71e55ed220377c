"""Adds a sample of each format whose present version has none: `make samples`.

A sample stands for the files that users hold, so it is never made again.
Each maker fills a folder, and gives what must be found in it.
"""

import json
import tempfile
from contextlib import chdir, closing
from dataclasses import asdict
from io import BytesIO
from pathlib import Path
from random import Random
from zipfile import ZIP_DEFLATED, ZipFile

from clones.export import raw_logs
from list_logs import ARENA, arena_rows
from stored import contents
from stored.scripted_play import ON_GREEN, decision, lights, rps, suspects
from stored.sharing import share
from stored.versions import EXPECTED, FILES, digests, present_folder

import playalike
from playalike.api.studies import new_study
from playalike.live.manager import MatchManager
from playalike.sim.registry import find_game
from playalike.studies.clips.catalogue import read_catalogue
from playalike.studies.collecting import collect_answers
from playalike.studies.dry_run import guess_answers
from playalike.studies.pages import AGREES, CONSENT
from playalike.studies.sessions import SessionManager, Visitor
from playalike.studies.study import Study
from playalike.tuning.loop.fitted import Fitted

SMALL = {"width": 16, "vector": 4}
TUNING = SMALL | {"steps": 10_000, "discriminator_width": 8}
PEOPLE = ("ana", "prev_move_positive"), ("bo", "opponent_prev_move_nil")


def logged(log, folder):
    playalike.write(log, folder / "log.parquet")
    return log


def plays(folder):
    log = logged(lights(episodes=2, steps=5), folder)
    recorder = playalike.Recorder(folder / "killed.parquet", log.spec)
    for row in log.table.to_dicts():
        parts = {role: contents.fields(row, role) for role in ("after", "legal", "setup")}
        plain = {name: value for name, value in row.items() if "." not in name}
        recorder.add(
            action=contents.fields(row, "act"), observation=contents.fields(row, "obs"), **parts, **plain
        )
    fight = playalike.play("boxing", ["simulated:1", "state-machine"], episodes=1, steps=45)
    playalike.write(fight, folder / "boxing.parquet")
    same = dict.fromkeys(["log.parquet", "killed.parquet.journal"], contents.of_plays(log))
    arena = playalike.read(list(arena_rows(episodes=2, steps=30)), **ARENA)
    playalike.write(arena, folder / "arena.parquet")
    return same | {"boxing.parquet": contents.of_plays(fight), "arena.parquet": contents.of_plays(arena)}


def provenance(folder):
    playalike.write(log := lights(episodes=2, steps=5), folder / "log.xml", to="provenance")
    return {"log.xml": contents.of_plays(log)}


def clones(folder):
    log = logged(lights(), folder)
    made = {
        "style": playalike.clone(log, settings=SMALL, profiles=2),
        "dpbm": playalike.clone(log, method="dpbm"),
        "graph": playalike.clone(log, method="graph"),
    }
    for method, one in made.items():
        one.save(folder / method)
    holds = {method: contents.of_clones(one, log) for method, one in made.items()}
    # Between them, these have every part that a layout can.
    for name in ("hunt", "errands"):
        raw, rows = raw_logs.cloned(name), raw_logs.rows_of(name)[:24]
        raw.save(folder / name)
        holds.setdefault("raw", {})[name] = {"rows": rows, "chances": contents.of_records(raw["ana"], rows)}
    return holds


def tuning(folder):
    log = logged(rps(*PEOPLE), folder)
    tuned = playalike.clone(log, method="gail", game="rps", settings=TUNING, checkpoints=folder / "run")
    tuned.save(folder / "tuned")
    return {
        "settings": TUNING,
        "steps": tuned.quality["tuning"]["steps"],
        "tuned": contents.of_clones(tuned, log),
        "latest": contents.of_clones(playalike.load(folder / "run" / "latest"), log),
    }


def onnx(folder):
    log = lights()
    cloned = playalike.clone(log, settings=SMALL)
    about = playalike.export(cloned, folder / "ana.onnx", player="ana", setup={"map": "town"})
    arena = playalike.clone(playalike.read(rows := list(arena_rows()), **ARENA), settings=SMALL)
    playalike.export(arena, folder / "arena.onnx", player="p0")
    # In the order of their fields, so that any client has the targets in the same order.
    foes = sorted(rows[30]["state"]["foes"], key=lambda foe: foe["at"])
    return {
        "layout": about["layout"],
        **_chances(cloned["ana"].agent(setup=about["setup"]), {"light": "green", "gap": 4.5}),
        "arena": _chances(arena["p0"].agent(), rows[30]["state"] | {"foes": foes}),
    }


def _chances(agent, seen):
    return {"seen": seen, "chances": [p for c in agent.probabilities(seen).values() for p in c.values()]}


def detector(folder):
    log, labelled = logged(suspects(2, 2, seed=1), folder), suspects(10, 10, seed=0)
    made = {
        "trees": playalike.train_detector(labelled, false_accusations=0.1),
        "recurrent": playalike.train_detector(labelled, false_accusations=0.1, detector="recurrent"),
        "outliers": playalike.train_detector(suspects(10, 0, seed=0), false_accusations=0.1),
    }
    for name, one in made.items():
        one.save(folder / name)
    return {name: contents.of_detector(one, log) for name, one in made.items()}


def limits(folder):
    log = logged(rps(*PEOPLE), folder)
    fitted = Fitted({"slips": 0.125, "habits": 0.5}, playalike.clone(log, method="graph"))
    fitted.save(folder, find_game("rps"))
    return {"amounts": fitted.amounts, "habits": contents.of_clones(fitted.clones, log)}


def _hold_match(manager, game, steps):
    dice, match = Random(steps), {"match": f"{steps} steps"}

    def send(**message):
        manager.handle(json.dumps(message | match), manager)

    send(type="open", game=game, players=list(ON_GREEN), kinds=["simulated"] * 2)
    for step in range(steps):
        seats = [dict(zip(("observation", "action"), decision(name, dice), strict=True)) for name in ON_GREEN]
        send(type="tick", step=step, seats=seats)
    send(type="close")


def store(folder):
    """A game for each kind of live model, and a last match that is still a journal."""
    games = {"shared": ("personal", 300), "alone": ("personal", 100), "paper": ("dpbm", 100)}
    for game, (method, steps) in games.items():
        with closing(MatchManager(folder / "store", method=method)) as manager:
            _hold_match(manager, game, steps)
            assert manager.trainer.wait(600)
            assert not manager.trainer.failures
            if game == "paper":
                manager.trainer.close()
                _hold_match(manager, game, 5)
    return {game: contents.of_store(folder / "store", game) for game in games}


def study(folder):
    bots = rps(("steady", "win_nil_lose_positive"), ("dice", "random"), "bot", seed=1)
    # A study notes where its clips were cut from, so the logs are named without their folder.
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        playalike.write(rps(*PEOPLE), "people.parquet")
        playalike.write(bots, "bots.parquet")
        sources = ["people=people.parquet", "bots=bots.parquet"]
        new_study(folder / "study", sources, seconds=2, clips=4)
    made = Study.open(folder / "study")
    with closing(made.store(writes=True)) as answers:
        sessions, dice = SessionManager(made.builder, answers), Random(0)
        for visitor in (Visitor(f"key {number}", f"scripted {number}") for number in range(3)):
            sessions.answer(visitor, 0, {CONSENT: AGREES})
            while present := sessions.present(visitor):
                sessions.answer(visitor, present[0].answered, guess_answers(present[1], dice))
        return {
            "plan": made.plan.model_dump(mode="json", exclude_unset=True),
            "clips": list(map(asdict, read_catalogue(made.folder))),
            "answers": contents.of_answers(collect_answers(made.plan, answers)),
        }


def add_sample(maker):
    with tempfile.TemporaryDirectory() as scratch:
        held, packed = json.dumps(maker(Path(scratch))), BytesIO()
        with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
            for name in digests(Path(scratch)):
                content = Path(scratch, name).read_bytes()
                assert tempfile.gettempdir().encode() not in content, f"{name} holds a path"
                archive.writestr(name, content)
    (folder := present_folder(maker.__name__)).mkdir()
    (folder / FILES).write_bytes(packed.getvalue())
    (folder / EXPECTED).write_text(held + "\n")


if __name__ == "__main__":
    for maker in (plays, provenance, clones, tuning, onnx, detector, limits, store, share, study):
        if not (folder := present_folder(maker.__name__)).exists():
            add_sample(maker)
            print(f"Added {folder.name}")

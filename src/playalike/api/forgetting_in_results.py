"""Taking a player out of what was made from logs: models, reports, scores and exported files."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from playalike._util import bundle
from playalike._util.files import replacing, write_text
from playalike._util.outputs import OUR_PAGE, PAGE
from playalike.api.cloning import REPORT
from playalike.clones import checkpoints, storage
from playalike.clones.collection import load
from playalike.core.errors import check_version
from playalike.io import limits
from playalike.io.cells import unescape_formulas
from playalike.io.names import fold_name
from playalike.io.privacy.erasing import erase_player, make_renaming, rename_in_document, rename_in_model
from playalike.io.privacy.mentions import is_too_short
from playalike.io.privacy.renaming import FieldValues
from playalike.io.privacy.searching import NameSearch
from playalike.io.sources import compression
from playalike.io.writing import write_table
from playalike.judge import detector
from playalike.live.takeover import model_files
from playalike.live.takeover.forgetting import Forgotten
from playalike.report import clones as clones_page
from playalike.report import detector as detector_page
from playalike.report import improvement as improvement_page
from playalike.report import judgement as verdict_page
from playalike.studies.analysis import corrections
from playalike.studies.answers import FILES
from playalike.studies.tables.writing import csv_text

_NOTHING = Forgotten(decisions=0, clones=0, remains=None)
_TUNING = "tuning.safetensors"
_SCORED = {"player", "bot_probability", "verdict", "score", "threshold", "decisions", "reasons"}
_SCORED_EXTRAS = (
    {"episode", "stretches"},
    {"episode", "stretches", "moments"},
    {"matches", "matches_flagged"},
)
_SCORED_TEXT = ("episode", "player", "stretches", "moments")
_EXPORT_MARK = '\ufeff"judge",'.encode()
_CSV_ROW = re.compile(rb'(?:"[^"]*"|[^"\n])*\n')


def erase_in_file(player: str, file: Path) -> Forgotten | None:
    """None unless the file is surely ours. One that is not is never changed."""
    if erase := _BY_NAME.get(file.name) or (_erase_in_export if file.suffix.lower() == ".onnx" else None):
        return erase(player, file)
    if (decisions := erase_player(file, player)) is not None:
        return _NOTHING | {"decisions": decisions}
    return _erase_in_scores(player, file)


def is_our_page(file: Path) -> bool:
    return file.suffix == ".html" and not file.is_symlink() and PAGE.recognises(file)


def remove_findings(folder: Path) -> None:
    """A study's report quotes its judges, and cannot be made again without the analysis."""
    if "is_dry_run" in _read_json(folder / "results.json"):
        (folder / "results.json").unlink()
        if is_our_page(folder / REPORT):
            (folder / REPORT).unlink()


def _erase_in_clones(player: str, file: Path) -> Forgotten:
    clones, folder = load(file), file.parent
    if is_theirs := player in clones:
        # A run that is tuning them holds their part too.
        (folder / _TUNING).unlink(missing_ok=True)
    if set(clones) <= {player}:
        _rewrite_page(folder / REPORT, "Clone report", player, None, True)
        file.unlink()
        return _NOTHING | {"clones": 1}
    gone = [player, *(name for name, members in clones.profiles.items() if player in members)]
    profiles = {name: members for name, members in clones.profiles.items() if name not in gone}
    quality: Any = _quality_without(player, clones.quality) | {"profiles": profiles}
    rest = replace(clones, quality=quality, profiles=profiles)
    if is_theirs:
        rest.model = clones.model.without(*gone)
        rest.tuned = clones.tuned and clones.tuned.without(*gone)
        rest.memoryless = clones.memoryless and clones.memoryless.without(*gone)
    if is_changed := is_theirs or quality != clones.quality:
        rest.save(folder, overwrite=True)
    if rename_in_model(storage.FORMAT, folder, player):
        quality, is_changed = load(file).quality, True
    render = (lambda: clones_page.render(quality)) if quality["players"] else None
    _rewrite_page(folder / REPORT, "Clone report", player, render, is_changed)
    if not is_theirs:
        # Only another spelling: a similar id is someone else, and this cannot be undone.
        close = [name for name in clones if fold_name(name) == fold_name(player)]
        return _NOTHING | {"remains": f'Did you mean "{close[0]}"?' if close else None}
    remains = (
        "The model that the other clones share was learnt partly from their play. "
        "To clear it, run playalike clone again on logs that are without them."
    )
    return _NOTHING | {"clones": 1, "remains": None if quality["run"]["method"] == "graph" else remains}


def _quality_without(player: str, quality: Any) -> dict[str, Any]:
    """Without the player's own figures. Overall figures stay."""

    def in_play(part: Any) -> Any:
        return part and part | {"players": {k: v for k, v in part["players"].items() if k != player}}

    if tuning := quality["tuning"]:
        tuning = tuning | {
            "replays": [replay for replay in tuning["replays"] if player not in replay["players"]],
            "plain_likeness": _verdict_without(player, tuning["plain_likeness"]),
            "plain_in_play": in_play(tuning["plain_in_play"]),
        }
    if (forecast := quality.get("forecast")) and (estimate := forecast["estimate"]):
        trails = [trail for trail in estimate["trails"] if trail["player"] != player]
        quality = quality | {"forecast": forecast | {"estimate": estimate | {"trails": trails}}}
    return dict(quality) | {
        "players": [one for one in quality["players"] if one["name"] != player],
        "in_play": in_play(quality["in_play"]),
        "likeness": _verdict_without(player, quality["likeness"]),
        "tuning": tuning,
    }


def _verdict_without(player: str, verdict: Any) -> Any:
    if not verdict:
        return verdict
    prints, traced = verdict["fingerprints"], verdict["resemblance"]
    kept = [place for place, one in enumerate(prints["players"]) if one["name"] != player]
    if "each" in verdict:
        verdict = verdict | {"each": [one for one in verdict["each"] if one["name"] != player]}
    return verdict | {
        "fingerprints": prints
        | {
            "players": [prints["players"][place] for place in kept],
            "matrix": [[prints["matrix"][row][column] for column in kept] for row in kept],
        },
        "resemblance": traced and traced | {"each": {k: v for k, v in traced["each"].items() if k != player}},
    }


def _erase_in_verdict(player: str, file: Path) -> Forgotten | None:
    if not {"fingerprints", "resemblance", "human_likeness"} <= (verdict := _read_json(file)).keys():
        return None
    others = [one["name"] for one in verdict["fingerprints"]["players"]]
    rest = rename_in_document(_verdict_without(player, verdict), player, others)
    page = file.with_suffix(".html")
    _rewrite_page(page, "The judge’s verdict", player, lambda: verdict_page.render(rest), rest != verdict)
    if rest != verdict:
        write_text(file, json.dumps(rest, allow_nan=False, indent=1))
    return _NOTHING


def _erase_in_results(player: str, file: Path) -> Forgotten | None:
    """Of a study, or of `improve`."""
    results = _read_json(file)
    if "is_dry_run" in results:
        if _mentions(player, file) or (
            is_our_page(page := file.with_name(REPORT)) and _mentions(player, page)
        ):
            remove_findings(file.parent)
        return _NOTHING
    if not {"rounds", "amounts", "data_hash"} <= results.keys():
        return None
    rest, title = rename_in_document(results, player), "A bot against the detector"
    _rewrite_page(
        file.with_name(REPORT), title, player, lambda: improvement_page.render(rest), rest != results
    )
    if rest != results:
        write_text(file, json.dumps(rest, allow_nan=False, indent=1))
    return _NOTHING


def _erase_in_detector(player: str, file: Path) -> Forgotten:
    stored, tensors = bundle.read(detector.FORMAT, file)
    training, page = stored["training"], file.with_name("detector.html")
    others = [one["player"] for one in training["suspects"]]
    training = training | {
        "suspects": [one for one in training["suspects"] if one["player"] != player],
        # Without --bot-kind, each bot's account is a kind of its own.
        "unseen_kinds": [one for one in training["unseen_kinds"] if one["kind"] != player],
    }
    rest = rename_in_document(stored | {"training": training}, player, others)
    _rewrite_page(
        page, "Detector report", player, lambda: detector_page.render(rest["training"]), rest != stored
    )
    if rest == stored:
        return _NOTHING
    bundle.write(detector.FORMAT, file.parent, rest, tensors)
    return _NOTHING | {"remains": "A detector may have learnt from their play."}


def _erase_in_training(player: str, file: Path) -> Forgotten:
    """Checkpoints of the first release do not say whose play they hold."""
    if player in bundle.read(checkpoints.FORMAT, file)[0].get("players", [player]):
        file.unlink()
        return _NOTHING | {"remains": "Unfinished training that learnt from them must start again."}
    return _NOTHING


def _erase_in_live_model(player: str, file: Path) -> Forgotten:
    rename_in_model(model_files.FORMAT, file.parent, player)
    return _NOTHING


def _erase_in_export(player: str, file: Path) -> Forgotten | None:
    import onnx

    from playalike.clones.export.file import KEY, VERSION, player_in

    if player_in(file) is None:
        return None
    model = onnx.load_model_from_string(file.read_bytes())
    entry = next(entry for entry in model.metadata_props if entry.key == KEY)
    about = json.loads(entry.value)
    check_version(file, about["version"], VERSION)
    if about["player"] == player:
        file.unlink()
        return _NOTHING | {"clones": 1}
    if (rest := rename_in_document(about, player, [about["player"]])) != about:
        entry.value = json.dumps(rest)
        with replacing(file) as scratch:
            scratch.write_bytes(model.SerializeToString())
    return _NOTHING


def _erase_in_scores(player: str, file: Path) -> Forgotten | None:
    try:
        table = _read_scores(file)
    except (pl.exceptions.PolarsError, EOFError):
        return None
    if table is None:
        return None
    renaming = make_renaming(player, FieldValues([player, *table["player"].unique()]))
    kept = table.filter(pl.col("player") != player)
    kept = kept.with_columns(renaming.rename_table(kept.select(pl.col("^(episode|reasons)$"))))
    if not kept.equals(table):
        write_table(kept, file)
    return _NOTHING


def _read_scores(file: Path) -> pl.DataFrame | None:
    """None unless it has exactly the columns that `detector score` writes."""
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    if suffix == ".parquet":
        scan = pl.scan_parquet(file, glob=False, hive_partitioning=False)
    elif suffix in (".csv", ".tsv", ".jsonl"):
        with compression.open_stream(file, limits.UnpackBudget(str(file), file.stat().st_size)) as stream:
            if b'"bot_probability"' not in (first := stream.readline(4096)):
                return None
            content = first + stream.read()
        if suffix == ".jsonl":
            scan = pl.scan_ndjson(content, infer_schema_length=None)
        else:
            scan = pl.scan_csv(
                content,
                separator="\t" if suffix == ".tsv" else ",",
                infer_schema_length=None,
                schema_overrides={name: pl.String for name in _SCORED_TEXT if name.encode() in first},
            ).with_columns(unescape_formulas(pl.col(pl.String)))
    else:
        return None
    columns = set(scan.collect_schema())
    return scan.collect() if any(columns == _SCORED | extras for extras in _SCORED_EXTRAS) else None


def _erase_in_answers(judge: str, file: Path) -> Forgotten | None:
    """A study's export, which opens as a spreadsheet would not save it. Other rows stay byte for byte."""
    with file.open("rb") as stream:
        if (mark := stream.read(len(_EXPORT_MARK))) != _EXPORT_MARK:
            return None
        content = mark + stream.read()
    rows = _CSV_ROW.findall(content)
    theirs = csv_text(pl.DataFrame({"judge": [judge]})).splitlines()[1].encode() + b","
    if (kept := [row for row in rows if not row.startswith(theirs)]) != rows and b"".join(rows) == content:
        with replacing(file) as scratch:
            scratch.write_bytes(b"".join(kept))
        remove_findings(file.parent)
    return _NOTHING


def _rewrite_page(
    page: Path, title: str, player: str, render: Callable[[], str] | None, is_stale: bool
) -> None:
    """From the figures that are left, if it is our page of this title. With none left it goes."""
    if not is_our_page(page) or title.encode() + OUR_PAGE not in page.read_bytes():
        return
    if render is None and is_stale:
        page.unlink()
    elif render and (is_stale or _mentions(player, page)):
        write_text(page, render())


def _mentions(player: str, file: Path) -> bool:
    return not is_too_short(player) and NameSearch(player).finds(file)


def _read_json(file: Path) -> dict[str, Any]:
    try:
        found = json.loads(file.read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


_BY_NAME: dict[str, Callable[[str, Path], Forgotten | None]] = {
    storage.FORMAT.file: _erase_in_clones,
    detector.FORMAT.file: _erase_in_detector,
    checkpoints.FORMAT.file: _erase_in_training,
    model_files.FORMAT.file: _erase_in_live_model,
    "verdict.json": _erase_in_verdict,
    "results.json": _erase_in_results,
    **dict.fromkeys((*FILES.values(), corrections.FILE_NAME), _erase_in_answers),
}

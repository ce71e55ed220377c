"""Bots that play like your players.

The names here, in `shapes` and in `controller` are the public surface. Each is imported on first use,
so `import playalike` is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from playalike._util.executors import workers as workers
    from playalike.api.cloning import clone as clone
    from playalike.api.cloning import write_report as write_report
    from playalike.api.comparing import compare_detectors as compare_detectors
    from playalike.api.environments import pettingzoo_env as pettingzoo_env
    from playalike.api.improving import fit_limits as fit_limits
    from playalike.api.improving import improve as improve
    from playalike.api.improving import list_limits as list_limits
    from playalike.api.judging import judge_bots as judge_bots
    from playalike.api.judging import train_detector as train_detector
    from playalike.api.playing import play as play
    from playalike.api.playing import rematch as rematch
    from playalike.api.reading import read as read
    from playalike.api.reading import stream as stream
    from playalike.api.studies import new_study as new_study
    from playalike.api.studies import serve_study as serve_study
    from playalike.api.tuning import tune as tune
    from playalike.clones.collection import Clones as Clones
    from playalike.clones.collection import load as load
    from playalike.clones.export.exporting import export as export
    from playalike.core.agent import Agent as Agent
    from playalike.core.agent import Agents as Agents
    from playalike.core.agent import Player as Player
    from playalike.core.agent import Policy as Policy
    from playalike.core.agent import Seat as Seat
    from playalike.core.errors import InputError as InputError
    from playalike.core.game import EVENT as EVENT
    from playalike.core.game import NO_CAUSE as NO_CAUSE
    from playalike.core.game import NO_SEAT as NO_SEAT
    from playalike.core.game import Game as Game
    from playalike.core.game import Outcome as Outcome
    from playalike.core.plays import Plays as Plays
    from playalike.core.schema.senses import Senses as Senses
    from playalike.core.schema.senses import Thing as Thing
    from playalike.core.schema.tell import Tell as Tell
    from playalike.core.spec import Choice as Choice
    from playalike.core.spec import Number as Number
    from playalike.core.spec import Spec as Spec
    from playalike.core.streamed import StreamedPlays as StreamedPlays
    from playalike.io.recorder import Recorder as Recorder
    from playalike.io.writing import write as write
    from playalike.judge.detector import Detector as Detector
    from playalike.judge.detector import load_detector as load_detector
    from playalike.judge.identity import identify as identify
    from playalike.live.stand_ins import StandIns as StandIns
    from playalike.sim.conformance import check_game as check_game
    from playalike.studies.workflows import analyse_study as analyse_study
    from playalike.studies.workflows import dry_run_study as dry_run_study
    from playalike.studies.workflows import export_study as export_study
    from playalike.studies.workflows import size_study as size_study

_NAMES = {
    "_util.executors": ("workers",),
    "api.cloning": ("clone", "write_report"),
    "api.comparing": ("compare_detectors",),
    "api.environments": ("pettingzoo_env",),
    "api.improving": ("fit_limits", "improve", "list_limits"),
    "api.judging": ("judge_bots", "train_detector"),
    "api.playing": ("play", "rematch"),
    "api.reading": ("read", "stream"),
    "api.studies": ("new_study", "serve_study"),
    "api.tuning": ("tune",),
    "clones.collection": ("Clones", "load"),
    "clones.export.exporting": ("export",),
    "core.agent": ("Agent", "Agents", "Player", "Policy", "Seat"),
    "core.errors": ("InputError",),
    "core.game": ("EVENT", "NO_CAUSE", "NO_SEAT", "Game", "Outcome"),
    "core.plays": ("Plays",),
    "core.schema.senses": ("Senses", "Thing"),
    "core.schema.tell": ("Tell",),
    "core.spec": ("Choice", "Number", "Spec"),
    "core.streamed": ("StreamedPlays",),
    "io.recorder": ("Recorder",),
    "io.writing": ("write",),
    "judge.detector": ("Detector", "load_detector"),
    "judge.identity": ("identify",),
    "live.stand_ins": ("StandIns",),
    "sim.conformance": ("check_game",),
    "studies.workflows": ("analyse_study", "dry_run_study", "export_study", "size_study"),
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("playalike")
    if name not in _HOMES:
        raise AttributeError(f"module 'playalike' has no attribute {name!r}")
    return getattr(import_module(f"playalike.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)

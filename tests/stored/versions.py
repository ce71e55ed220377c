"""Which sample holds which stored format."""

import hashlib
from operator import attrgetter
from pathlib import Path
from pkgutil import resolve_name

SAMPLES = Path(__file__).parent / "samples"
FILES, EXPECTED = "files.zip", "expected.json"
"""In each folder. An archive is small, and no setting of git can change or leave out a file in it."""
FORMATS = {
    "plays": ["io.readers.description:VERSION"],
    "provenance": ["io.readers.provenance.recording:VERSION"],
    "clones": ["clones.storage:FORMAT"],
    "tuning": ["tuning.checkpoints:FORMAT"],
    "onnx": ["clones.export.file:VERSION"],
    "detector": ["judge.detector:FORMAT"],
    "limits": ["tuning.loop.fitted:VERSION"],
    "store": ["live.takeover.store:VERSION", "live.takeover.model_files:FORMAT"],
    "share": ["live.sharing.share:VERSION"],
    "study": ["studies.plan:VERSION", "studies.store:VERSION", "studies.clips.films:FORMAT"],
}
"""For each kind of sample, where the versions of its parts are declared."""
SHORT_LIVED = {"clones.checkpoints:FORMAT"}
"""Unfinished training, which no other version of playalike takes up."""


def present_folder(kind):
    """As in `store-1.2`: version 1 of its first part, and 2 of its second."""
    declared = (resolve_name(f"playalike.{place}") for place in FORMATS[kind])
    return SAMPLES / f"{kind}-{'.'.join(str(getattr(one, 'version', one)) for one in declared)}"


def folders(kind):
    return sorted(SAMPLES.glob(f"{kind}-*"), key=attrgetter("name"))


def digests(folder):
    """Of every file but the locks, which hold nothing."""
    return {
        file.relative_to(folder).as_posix(): hashlib.sha256(file.read_bytes()).hexdigest()[:16]
        for file in sorted(folder.rglob("*"))
        if file.is_file() and file.name != ".lock"
    }

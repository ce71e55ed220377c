import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets, which is not part of the repository."""
    if not (SHARED / "data").is_dir():
        if os.environ.get("PLAYALIKE_REQUIRE_ALL_TESTS"):
            pytest.fail("../shared/data is missing, and this run may skip nothing")
        pytest.skip("needs the real data sets in ../shared/data")
    return SHARED / "data"


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs a playalike command in this process."""
    from playalike.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["playalike", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Run(stop.value.code or 0, *capsys.readouterr())

    return run

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from stored.versions import EXPECTED, FILES


@dataclass
class Sample:
    folder: Path
    holds: dict


@pytest.fixture
def sample(stored, tmp_path):
    """A copy of the folder that the test's parameter `stored` names."""
    shutil.unpack_archive(stored / FILES, tmp_path / "sample")
    return Sample(tmp_path / "sample", json.loads((stored / EXPECTED).read_bytes()))

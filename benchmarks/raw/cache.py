"""Files that take long to make, kept under the cache folder."""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path

from playalike.core.jit.cache import cache_folder


def cached_file(name: str, make: Callable[[Path], object]) -> Path:
    path = cache_folder() / "raw" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        # Under another name until it is whole, since a run may be stopped or have another beside it.
        partial = path.with_name(f"{os.getpid()}-{name}")
        make(partial)
        partial.replace(path)
    return path


def cached_figures(name: str, measure: Callable[[], dict[str, float]]) -> dict[str, float]:
    path = cached_file(f"{name}.json", lambda path: path.write_text(json.dumps(measure()), "utf-8"))
    return json.loads(path.read_text("utf-8"))


def digest(*files: str | Path) -> str:
    """For a cached file's name, so that it is made again when what it came from changes."""
    return hashlib.sha256(b"".join(Path(file).read_bytes() for file in files)).hexdigest()[:8]

"""Installs playalike in a clean environment outside the checkout, and uses it there as a newcomer would."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = sorted(PROJECT["optional-dependencies"].keys() - {"dev", "gpu"})
RESOLUTIONS = {"oldest": "lowest-direct", "newest": "highest"}
TEST_TOOLS = ["httpx", "hypothesis", "onnxruntime", "pandas", "playwright", "pytest", "xlsxwriter"]
CROSS_SECTION = [
    line for line in (ROOT / ".ci" / "cross-section.txt").read_text().splitlines() if line and line[0] != "#"
]
UV = [sys.executable, "-m", "uv", "--quiet"]


def run(*command: object, **variables: object) -> None:
    settings = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    settings |= {name: str(value) for name, value in variables.items()}
    if status := subprocess.run(list(map(str, command)), cwd=ROOT, env=settings).returncode:
        sys.exit(f"This ended with status {status}: {' '.join(map(str, command))}")


def built_wheel(scratch: Path) -> Path:
    """From a copy, since setuptools would add whatever an earlier build has left in the checkout."""
    leftovers = shutil.ignore_patterns("__pycache__", "*.egg-info")
    shutil.copytree(ROOT / "src", scratch / "copy" / "src", ignore=leftovers)
    for name in ("pyproject.toml", "README.md", "LICENSE", "MANIFEST.in"):
        shutil.copy(ROOT / name, scratch / "copy")
    run(
        sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", scratch, scratch / "copy"
    )
    (wheel,) = scratch.glob("*.whl")
    return wheel


def resolved(end: str, python: Path, scratch: Path) -> Path:
    """The versions at one end of what pyproject.toml allows."""
    pins, extras = scratch / f"{end}.txt", [f"--extra={extra}" for extra in EXTRAS]
    how = ["--resolution", RESOLUTIONS[end], "--python", python, "--no-header", "--no-annotate"]
    run(*UV, "pip", "compile", "pyproject.toml", *extras, *how, "--output-file", pins)
    print(f"The {end} versions:", *pins.read_text().split(), flush=True)
    return pins


def check(source: str, versions: str, interpreter: str, scratch: Path) -> None:
    environment = scratch / "environment"
    python = environment / "bin" / "python"
    run(interpreter, "-m", "venv", environment)
    url = f"git+{ROOT.as_uri()}" if source == "git" else built_wheel(scratch).as_uri()
    if versions == "locked":
        install = [python, "-m", "pip", "install", "--quiet", "--no-compile", "-c", "requirements.lock"]
    else:
        install = [*UV, "pip", "install", "--python", python, "-c", resolved(versions, python, scratch)]
    run(*install, url)
    # No code that was compiled earlier may stand in for the installed.
    apart = {"PLAYALIKE_CACHE": scratch / "cache", "PYTHONDONTWRITEBYTECODE": ""}
    where = {"PLAYALIKE_INSTALLED_IN": environment, "PLAYALIKE_REQUIRE_ALL_TESTS": 1}
    run(sys.executable, "-m", "pytest", "tests/installed", **where, **apart)
    if versions != "locked":
        run(*install, f"playalike[{','.join(EXTRAS)}] @ {url}", *TEST_TOOLS)
        run(python, "-m", "pytest", *CROSS_SECTION, **apart)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--source", choices=["wheel", "git"], default="wheel", help="git takes the last commit"
    )
    parser.add_argument("--versions", choices=["locked", *RESOLUTIONS], default="locked")
    parser.add_argument("--python", default=sys.executable)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="playalike-") as folder:
        check(given.source, given.versions, given.python, Path(folder))

"""What was installed."""

import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "src" / "playalike"
TYPED_USE = """
import playalike

clones = playalike.clone(playalike.read("people.csv"))
reveal_type(clones["ana"].agent().act({}))
playalike.load(3)
"""


def files_in(package):
    files = (path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {file.relative_to(package) for file in files}


def test_every_file_of_the_source_is_there(user):
    package = Path(user.python("import playalike; print(playalike.__file__)").strip()).parent
    assert package.is_relative_to(user.programs.parent)
    assert (package / "py.typed").is_file()
    assert files_in(package) == files_in(SOURCE)


def test_every_public_name_and_every_entry_point_loads(user):
    script = """
from importlib.metadata import distribution
from playalike import *
print(*{entry.group for entry in distribution("playalike").entry_points if entry.load()})
"""
    assert "playalike.games" in user.python(script).split()


def test_a_type_checker_sees_the_public_types(user):
    (user.folder / "typed.py").write_text(TYPED_USE)
    # A full check would spend a minute on the libraries that only our insides use.
    skipped = "jax.*,numba.*,onnx.*,scipy.*,polars.*,xgboost.*,fastapi.*,pydantic.*,rich.*,google.*"
    settings = f"[mypy]\n[mypy-{skipped}]\nfollow_imports = skip\nfollow_imports_for_stubs = True\n"
    (user.folder / "mypy.ini").write_text(settings)
    command = [sys.executable, "-m", "mypy", "--python-executable", user.programs / "python", "typed.py"]
    said = subprocess.run(command, cwd=user.folder, capture_output=True, text=True).stdout
    assert 'Revealed type is "dict[str, Any]"' in said.replace("builtins.", ""), said
    assert 'Argument 1 to "load" has incompatible type "int"' in said, said
    assert "Found 1 error" in said, said


@pytest.mark.parametrize(
    ("extra", "command"),
    [
        ("cluster", "clone people.csv --map map.toml --cluster tcp://127.0.0.1:0 -o never"),
        ("minari", "convert people.csv --map map.toml --to minari -o never"),
        ("pettingzoo", "play gymnasium:CartPole-v1 --agent random -o never"),
        ("poker", "inspect hand.phh"),
        ("slippi", "inspect game.slp"),
        ("video", "view people.csv --map map.toml --clip never.mp4"),
    ],
)
def test_a_missing_extra_is_named(user, extra, command):
    (user.folder / "hand.phh").write_text('variant = "NT"\n')
    (user.folder / "game.slp").write_bytes(b"{U\x03raw[$U#l\0\0\0\0")
    assert f'pip install "playalike[{extra}]"' in " ".join(user.run(command, status=2).stderr.split())

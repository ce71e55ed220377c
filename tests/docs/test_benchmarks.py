"""The benchmarks in a copy of the checkout with no data beside it, and their places in the manual."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from docs.pages import ROOT
from needs import needed

from benchmarks import common, data

ONE_CORE = """
import os
from benchmarks.common import Table
def run():
    return Table(("cores",), [(str(len(os.sched_getaffinity(0))),)])
"""


@pytest.fixture
def checkout(tmp_path):
    copy = tmp_path / "checkout"
    shutil.copytree(ROOT / "benchmarks", copy / "benchmarks", ignore=shutil.ignore_patterns("__pycache__"))
    (copy / "docs").mkdir()
    shutil.copy(common.PAGE, copy / "docs")
    return copy


def python(checkout, *arguments):
    return subprocess.run([sys.executable, *arguments], cwd=checkout, capture_output=True, text=True)


def append(file, line):
    file.write_text(f"{file.read_text('utf-8')}\n{line}\n", "utf-8")


def tables(page):
    return dict(re.findall(r"<!-- (\w+) -->\n(.*?)<!-- end -->", page.read_text("utf-8"), re.DOTALL))


def test_with_no_data_a_benchmark_that_needs_none_runs_and_the_others_are_skipped(checkout):
    append(
        checkout / "benchmarks/calibration.py", "import functools; run = functools.partial(run, studies=2)"
    )
    append(
        checkout / "benchmarks/data.py", 'NEEDS = {name: NEEDS[name] for name in ("poker", "calibration")}'
    )
    run = python(checkout, "-m", "benchmarks")
    assert "Traceback" not in run.stderr
    assert re.search(r"Skipped: poker needs \S+pluribus-poker\.", run.stdout)
    before, after = tables(common.PAGE), tables(checkout / "docs/figures.md")
    assert [name for name in before if before[name] != after[name]] == ["calibration"]
    old, new = (re.sub(r"\d\.\d{3}", "", each["calibration"]) for each in (before, after))
    assert new == old


def test_only_some_get_every_core_and_one_that_fails_stops_no_other(checkout):
    needed(hasattr(os, "sched_getaffinity"), "Linux")
    for name, source in {"cold": ONE_CORE, "chance": "run = lambda: 1 / 0", "rules": ONE_CORE}.items():
        (checkout / f"benchmarks/{name}.py").write_text(source)
    run = python(checkout, "-m", "benchmarks", "chance", "rules", "cold")
    assert (run.returncode, "ZeroDivisionError" in run.stderr) == (1, True)
    cores = [int(tables(checkout / "docs/figures.md")[name].split("|")[-2]) for name in ("cold", "rules")]
    assert cores == [len(os.sched_getaffinity(0)), 1]


def test_a_benchmark_that_is_asked_for_names_its_missing_data_before_any_runs(checkout):
    (checkout.parent / "shared/data/rps-bots").mkdir(parents=True)
    run = python(checkout, "-m", "benchmarks", "chance", "null")
    missing = checkout.parent / "shared/data/overcooked-2019"
    assert (run.returncode, run.stdout) == (1, "")
    assert run.stderr == f"null needs {missing}. See docs/data.md.\n"


def test_every_benchmark_has_a_table_and_every_data_set_is_described():
    assert set(data.NEEDS) <= set(tables(common.PAGE))
    page = (ROOT / "docs/data.md").read_text("utf-8")
    folders = {folder for needs in data.NEEDS.values() for folder in needs}
    assert [folder for folder in folders if f"{folder.name}`" not in page] == []


def test_the_page_keeps_its_columns_and_gets_no_details(tmp_path, monkeypatch):
    monkeypatch.setattr(common, "PAGE", tmp_path / "figures.md")
    page = "<!-- x -->\n| log | ours |\n| --- | --- |\n| a | {} |\n| b | 2 |\n<!-- end -->"
    common.PAGE.write_text(page.format(1))
    table = common.Table(("log", "target", "ours"))
    table.add("a", "under 9", 3)
    table.add("a", "under 9", 4, detail=True)
    common.replace_rows("x", table, ["a", "b"])
    assert common.PAGE.read_text() == page.format(3)
    assert "| a | under 9 | 4 |" in table.markdown()

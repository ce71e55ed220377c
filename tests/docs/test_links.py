import re

import pytest
import typer
from docs.pages import PAGES, ROOT, anchors, links, name_of

import playalike
from playalike.cli import application

INDEX = ROOT / "docs/reference/README.md"


def broken_links(page, text):
    for link in links(text):
        if not re.match(r"https?://", link):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target.read_text("utf-8"))):
                yield link


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_and_anchor_resolves(page):
    assert list(broken_links(page, page.read_text("utf-8"))) == []


def test_a_broken_link_is_found():
    text = "[a](#commands) [b](#comands) [c](judge.md#leaks) [d](judge.md#leeks) ![e](gone.png)"
    assert list(broken_links(INDEX, text)) == ["#comands", "judge.md#leeks", "gone.png"]


def test_every_page_and_picture_can_be_reached_from_the_readme():
    reached, waiting = set(), [ROOT / "README.md"]
    while waiting:
        if (page := waiting.pop().resolve()) not in reached and page.is_file():
            reached.add(page)
            if page.suffix == ".md":
                waiting += [page.parent / link.partition("#")[0] for link in links(page.read_text("utf-8"))]
    everything = {path for path in ROOT.glob("docs/**/[!.]*") if path.is_file()}
    assert everything - reached == set()


def test_pages_that_the_code_names_exist():
    sources = [
        path for folder in ("src", "examples", "benchmarks") for path in ROOT.glob(f"{folder}/**/*.py")
    ]
    named = {page for path in sources for page in re.findall(r"docs/[\w/-]+\.md", path.read_text("utf-8"))}
    assert named
    assert {page for page in named if not (ROOT / page).is_file()} == set()


def listed(heading):
    """The linked names in the first column of a table of the index."""
    section = INDEX.read_text("utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]
    cells = re.findall(r"^\| (.*?) \|", section, re.MULTILINE)
    return sorted(name for cell in cells for name in re.findall(r"\[`([^`]+)`\]\(", cell))


def commands_of(group):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from (f"{name} {inner}" for inner in commands_of(command))
        else:
            yield name


def test_the_index_lists_exactly_the_commands():
    assert listed("Commands") == sorted(commands_of(typer.main.get_command(application())))


def test_the_index_lists_exactly_the_public_names():
    assert listed("Python") == sorted(playalike.__all__)

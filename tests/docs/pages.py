"""The manual's pages, and the commands, code and links in them."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]
GUIDES = sorted(ROOT.glob("docs/guides/*.md"))
PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("clients/*/README.md")])
_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(text):
    """Each fenced block, as its language and its code."""
    return _BLOCK.findall(text)


def prose(text):
    return _BLOCK.sub("", text)


def spans(text):
    """What is set as code within the prose."""
    return re.findall(r"`([^`]+)`", prose(text))


def shell_commands(code):
    """The words of each command, without its comment or the variables that are set before it."""
    for line in code.replace("\\\n", " ").splitlines():
        line = re.sub(r"(^|\s)# .*", "", line)
        for command in re.split(r" (?:&&|&|\|)(?: |$)", line):
            if words := shlex.split(re.sub(r"^\s*([A-Z_]+=\S+ )+", "", command)):
                yield words


def links(text):
    return re.findall(r"\]\(([^)\s]+)\)", prose(text))


def anchors(text):
    """As GitHub makes them from the headings."""
    found = []
    for heading in re.findall(r"^#+ (.*)", prose(text), re.MULTILINE):
        slug = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        found.append(slug)
    return {slug + (f"-{n}" if (n := found[:at].count(slug)) else "") for at, slug in enumerate(found)}

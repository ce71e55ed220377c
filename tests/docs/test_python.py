"""Every Python block in the manual compiles, and uses our names as they are defined."""

import ast
import inspect
import re
from pkgutil import resolve_name

import pytest
from docs.pages import PAGES, blocks, name_of, spans

import playalike

USUAL_VARIABLES = {
    "agent": playalike.Agent,
    "clones": playalike.Clones,
    "detector": playalike.Detector,
    "plays": playalike.Plays,
    "recorder": playalike.Recorder,
    "stand_ins": playalike.StandIns,
}
"""What the manual calls instances of our classes, so that their methods can be checked too."""
NOT_PYTHON = {
    "playalike.adapters",
    "playalike.file",
    "playalike.format",
    "playalike.methods",
    "playalike.mjs",
}
"""Attributes of provenance, groups of entry points and a client."""


def imported(tree):
    """Our full names for what a block imports."""
    names = {"playalike": "playalike"}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "playalike":
            names |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
    return names


def faults_of_code(code):
    try:
        compile(code, "<manual>", "exec")
    except SyntaxError as error:
        yield f"it does not compile: {error}"
        return
    tree = ast.parse(code)
    names = imported(tree)
    yield from (f"there is no {name}" for name in names.values() if found(name) is None)
    for node in ast.walk(tree):
        is_call = isinstance(node, ast.Call)
        text = ast.unparse(node.func if is_call else node)
        if not (is_call or isinstance(node, ast.Attribute)) or not re.fullmatch(r"[\w.]+", text):
            continue
        first, dot, rest = text.partition(".")
        if first in names:
            thing, itself = found(names[first] + dot + rest), []
        elif is_call and first in USUAL_VARIABLES and rest.isidentifier():
            thing, itself = getattr(USUAL_VARIABLES[first], rest, None), [None]
        else:
            continue
        if thing is None:
            yield f"there is no {text}"
        elif is_call:
            try:
                inspect.signature(thing).bind_partial(
                    *itself, *node.args, **{one.arg: None for one in node.keywords if one.arg}
                )
            except TypeError as error:
                yield f"{text}: {error}"


def found(name):
    try:
        return resolve_name(name)
    except (ImportError, AttributeError):
        return None


def faults(text):
    mentioned = [name[0] for span in spans(text) if (name := re.match(r"playalike(\.\w+)+", span))]
    in_code = (
        fault for language, code in blocks(text) if language == "python" for fault in faults_of_code(code)
    )
    return sorted(
        {*in_code, *(f"there is no {name}" for name in set(mentioned) - NOT_PYTHON if found(name) is None)}
    )


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_python_block_fits_the_code(page):
    assert faults(page.read_text("utf-8")) == []


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("playalike.read(", "does not compile"),
        ("playalike.reed('x')", "no playalike.reed"),
        ("playalike.clone(plays, methd='graph')", "'methd'"),
        ("playalike.read('x', acton='move')", "'acton'"),
        ("from playalike.shapes import Square", "no playalike.shapes.Square"),
        ("from playalike import Tell\nTell('a', 'b', c, units='m')", "'units'"),
        ("agent.act(seen, allowed=moves)", "'allowed'"),
        ("clones.write('out')", "no clones.write"),
    ],
)
def test_wrong_code_is_found(code, said):
    [fault] = faults(f"```python\n{code}\n```")
    assert said in fault


def test_a_wrong_name_in_a_sentence_is_found():
    assert faults("Call `playalike.judge_bot(plays)`.") == ["there is no playalike.judge_bot"]

"""Every command line in the manual is put to the real parser, and not run."""

import re

import pytest
import typer
from docs.pages import PAGES, ROOT, blocks, name_of, shell_commands, spans

from playalike.cli import application

PROGRAM = typer.main.get_command(application())
MAKE_TARGETS = " ".join(re.findall(r"(?m)^(\w[\w -]*):", (ROOT / "Makefile").read_text("utf-8"))).split()
PLACEHOLDER = re.compile(r"[A-Z][A-Z_.=]*|\.\.\.")
OTHERS_OPTIONS = {
    "--experimental-websocket",
    "--force-reinstall",
    "--env",
    "--speedup",
    "--headless",
    "--mlagents-port",
}
"""Of other programs that the manual names."""


def options_of(command):
    own = {flag for parameter in command.params for flag in (*parameter.opts, *parameter.secondary_opts)}
    return own.union(["--help"], *map(options_of, getattr(command, "commands", {}).values()))


def fault(words, is_whole):
    """What the parser holds against them. A mention in a sentence need not be a whole command."""
    command, words = PROGRAM, list(words)
    while hasattr(command, "commands") and words and words[0] != "--help":
        if (name := words.pop(0)) not in command.commands:
            return f"there is no command {name}"
        command = command.commands[name]
    if strange := [word for word in words if re.match(r"--?[a-z]", word) and word not in options_of(command)]:
        return f"there is no option {strange[0]}"
    if "--help" in words:
        return None
    if hasattr(command, "commands"):
        return "it lacks a command" if is_whole else None
    try:
        command.make_context("playalike", ["1" if PLACEHOLDER.fullmatch(word) else word for word in words])
    except Exception as error:  # Typer keeps the classes of its usage errors to itself.
        message = error.format_message()
        is_unfinished = not is_whole and re.search(r"^Missing|requires (an|\d) argument", message)
        return None if is_unfinished else message
    return None


def faults(text):
    fenced = [(code, True) for language, code in blocks(text) if language in ("sh", "")]
    mentioned = [(span.replace("\n", " "), False) for span in spans(text)]
    for code, is_whole in fenced + mentioned:
        lines = [
            line for line in code.replace("\\\n", " ").splitlines() if re.search(r"\b(playalike|make) ", line)
        ]
        for program, *words in shell_commands("\n".join(lines)):
            if program.rpartition("/")[2] == "playalike" and words != ["journal"]:  # A journal's first words.
                if found := fault(words, is_whole):
                    yield f"playalike {' '.join(words)}: {found}"
            elif program == "make":
                yield from (
                    f"make has no target {w}" for w in words if "=" not in w and w not in MAKE_TARGETS
                )
    known = options_of(PROGRAM)
    for span in spans(text):
        if (flag := re.match(r"--[a-z][a-z-]*", span)) and flag[0] not in known | OTHERS_OPTIONS:
            yield f"no command has {flag[0]}"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_command_parses(page):
    assert list(faults(page.read_text("utf-8"))) == []


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("```sh\nplayalike clown log.csv\n```", "no command clown"),
        ("```sh\nplayalike study open x\n```", "no command open"),
        ("```sh\nA_KEY=1 playalike clone log.csv -o x --fast  # quickly\n```", "no option --fast"),
        ("```sh\ncd x && playalike clone log.csv\n```", "Missing option"),
        ("```sh\nplayalike clone log.csv \\\n  -o x --split rows\n```", "'rows'"),
        ("Run `playalike serve --port high`.", "'--port'"),
        ("Run `playalike serve\n--against x`.", "no option --against"),
        ("Add `--fast N`.", "no command has --fast"),
        ("Run `make tea`.", "no target tea"),
    ],
)
def test_a_wrong_command_is_found(text, said):
    [found] = faults(text)
    assert said in found

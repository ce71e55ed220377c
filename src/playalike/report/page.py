"""Renders one self-contained HTML file, which may ask the network for nothing."""

import base64
import gzip
import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import islice
from typing import Any, Literal

from jinja2 import Environment, PackageLoader, StrictUndefined

from playalike.core.errors import counted
from playalike.report import charts, words

Tone = Literal["good", "fair", "doubt", "bad", "none"]

SHARED_STYLES = ("theme.css", "page.css", "parts.css", "tables.css", "charts.css", "details.css")
SHARED_SCRIPTS = (
    "vendor/licences.js",
    "vendor/d3.min.js",
    "vendor/plot.umd.min.js",
    "packs.js",
    "charts.js",
    "tables.js",
    "details.js",
)
PAINT = "paint.js"
FRAGMENTS_IN_A_PACK = 50


@dataclass(frozen=True)
class Summary:
    headline: str
    sentences: tuple[str, ...]
    code: str
    """For scripts: one word for the headline. docs/reference/report.md lists them."""
    tone: Tone


def render_page(
    template: str, *, styles: Sequence[str] = (), scripts: Sequence[str] = (), **context: Any
) -> str:
    """A template that extends base.html, with the shared scripts and styles and any of its own."""
    code = [_read_static(name) for name in (*SHARED_SCRIPTS, *scripts)]
    style = "\n".join(_read_static(name) for name in (*SHARED_STYLES, *styles))
    page = _environment().get_template(template)
    return page.render(scripts=code, style=style, policy=_content_security_policy(code), **context)


def load_macros(template: str, **context: Any) -> Any:
    """A template's macros, as functions that return HTML."""
    return _environment().get_template(template).make_module(context)


def pack(value: object) -> str:
    """Compressed JSON, for packs.js to open."""
    return base64.b64encode(gzip.compress(json.dumps(value).encode(), 6, mtime=0)).decode()


def pack_fragments(fragments: Iterable[str | None]) -> list[str]:
    """Fragments of HTML, to be opened a few at a time. They are much alike, so they shrink tenfold."""
    remaining = iter(fragments)
    packs = []
    while batch := list(islice(remaining, FRAGMENTS_IN_A_PACK)):
        packs.append(pack(batch))
    return packs


def _content_security_policy(scripts: Iterable[str]) -> str:
    digests = (base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests)
    # Bars and charts need inline styles, which can fetch nothing under this policy.
    return (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )


def _read_static(name: str) -> str:
    if name == PAINT:
        # The live pages' module, as a plain script that keeps its other names to itself.
        module = (files("playalike.web") / "static" / name).read_text(encoding="utf-8")
        return f"const paint = (() => {{\n{module.replace('export function', 'return function')}}})();"
    return (files("playalike.web") / "static" / "report" / name).read_text(encoding="utf-8")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("playalike.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals.update(
        words=words,
        counted=counted,
        charts=charts,
        Scale=charts.Scale,
        pack_size=FRAGMENTS_IN_A_PACK,
        each=map,
    )
    environment.filters["reworded"] = lambda sentence, sides: sides.reworded(sentence)
    environment.filters.update(thousands="{:,}".format, pack=pack)
    return environment

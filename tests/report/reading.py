"""A page as a reader without JavaScript gets it."""

import html
import re

DEBRIS = re.compile(r"\b(None\b(?! of)|nan\b|inf\b)")
PEOPLE = re.compile(r"\b(people|person)\b", re.IGNORECASE)


def text_of(markup):
    bare = re.sub(r"<(script|style)\b.*?</\1>|<[^>]*>", " ", markup, flags=re.DOTALL)
    return " ".join(html.unescape(bare).split())

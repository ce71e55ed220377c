"""A page as a reader without JavaScript gets it."""

import base64
import gzip
import html
import json
import re

DEBRIS = re.compile(r"\b(None\b(?! of)|nan\b|inf\b)")
PEOPLE = re.compile(r"\b(people|person)\b", re.IGNORECASE)


def text_of(markup):
    bare = re.sub(r"<(script|style)\b.*?</\1>|<[^>]*>", " ", markup, flags=re.DOTALL)
    return " ".join(html.unescape(bare).split())


def details_of(page):
    packs = json.loads(re.search(r'id="detail-packs">(.*?)</script>', page)[1])
    return [text_of(one) for pack in packs for one in json.loads(gzip.decompress(base64.b64decode(pack)))]

"""Where a name stands in a text: "ana" does in "killed by Ana" and "ana_vs_bo", and not in "banana"."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import takewhile
from urllib.parse import quote

LONG = 6
"""From this many characters on, a number or a name seldom turns up by chance."""
_UNSPACED = re.compile("[\u0e00-\u0eff\u2e80-\uffff]")
"""Scripts that put no spaces round a name."""
_CODE = re.compile(r"\d|(?<![a-z])(player|team|pair|group|user|agent|subject|participant|seat)(?![a-z])")
_LETTERS = r"[^\W\d_]"


def fold(text: str) -> str:
    """Lower the case without changing any character's index."""
    lowered = text.lower()
    if len(lowered) != len(text):
        lowered = "".join(letter.lower()[0] for letter in text)
    return lowered.replace("ς", "\N{GREEK SMALL LETTER SIGMA}")


def is_too_short(name: str) -> bool:
    """Whether the name is like 7 or x, which nearly every file has for other reasons."""
    return len(name) < (LONG if name.removeprefix("-").isdecimal() else 2 if name.isascii() else 1)


def list_spellings(name: str) -> list[str]:
    """The name and its variants: "Ana Silva" is also Ana_Silva, AnaSilva, Ana%20Silva and "Silva, Ana"."""
    forms = [name, decomposed := unicodedata.normalize("NFD", name), name.replace(" ", "_"), quote(name)]
    if len(name) >= LONG and not name.removeprefix("-").isdecimal():
        for form in (name, re.sub("[\u0300-\u036f]", "", decomposed)):
            parts = re.split(r"(?<=\w)[ _.-](?=\w)", form)
            orders = [parts, parts[::-1]] if len(parts) == 2 and "".join(parts).isalpha() else [parts]
            forms += [mark.join(order) for order in orders for mark in (*" _.+-", ", ", "")]
    return list(dict.fromkeys([*forms, name.replace(" ", "+"), name.replace(" ", "-")]))


def find_mentions(text: str, *names: str) -> Iterator[slice]:
    """Find the names, ignoring case."""
    lowered = fold(text)
    for name in dict.fromkeys(map(fold, names)):
        start = -1
        while (start := lowered.find(name, start + 1)) >= 0:
            if is_mention(text, start, start + len(name)):
                yield slice(start, start + len(name))


def is_mention(text: str, start: int, end: int) -> bool:
    """A long name counts inside a longer word too, and a shorter one in Zelda2 and ZeldasBase."""
    name = text[start:end]
    if len(name) >= LONG and any(map(str.isalpha, name)):
        return True
    if len(name) > 3 and name.istitle() and re.match(r"\d|s(?![a-z])", text[end : end + 2]):
        return name.isalpha() or stands_alone(text, start, end)
    return stands_alone(text, start, end)


class CodeLetters:
    """The letter or two at an end of a code such as pair01_a, which many a word begins or ends with.

    pair01_asymmetric is not theirs where "asymmetric" is known as a word of its own. pair01_alog may be,
    and pair02_alog does not show otherwise. Initials are left out, since Anna_B may be Anna_Bergmann.
    """

    def __init__(self, name: str) -> None:
        name = fold(name) if _CODE.search(fold(name)) else ""
        first = re.match(rf"{_LETTERS}{{1,2}}(?!{_LETTERS})", name)
        last = re.search(rf"(?<!{_LETTERS}){_LETTERS}{{1,2}}\Z", name)
        self._first, self._last = first[0] if first else "", last[0] if last else ""
        self._beginning, self._ending = set[str](), set[str]()

    @property
    def knows_words(self) -> bool:
        return bool(self._beginning or self._ending)

    def learn_words(self, text: str) -> None:
        """Those that nothing is joined to on the side where the rest of a code would be."""
        if self._last:
            word = rf"(?<![\w.+-])(?<!\w ){self._last}{_LETTERS}{{2,}}"
            self._beginning.update(re.findall(word, fold(text)))
        if self._first:
            word = rf"(?<!{_LETTERS}){_LETTERS}{{2,}}{self._first}(?![\w.+-]| \w)"
            self._ending.update(re.findall(word, fold(text)))

    def are_in_a_word(self, text: str, start: int, end: int) -> bool:
        before = "".join(takewhile(str.isalpha, text[max(start - 64, 0) : start][::-1]))[::-1]
        after = "".join(takewhile(str.isalpha, text[end : end + 64]))
        words = (
            (before + text[start : start + len(self._first)], self._ending),
            (text[end - len(self._last) : end] + after, self._beginning),
        )
        # In pair01_aRena, the capital begins another word.
        return any(
            fold(word) in known and (word.islower() or word.isupper() or word.istitle())
            for word, known in words
        )


def stands_alone(text: str, start: int, end: int) -> bool:
    name, before, after = text[start:end], text[max(start - 2, 0) : start], text[end : end + 3]
    if name.isdecimal() and (re.fullmatch(r"\d\.", before) or re.match(r"\.(0\d|[1-9])", after)):
        return False
    return _are_apart(before[-1:], name[0], name) and _are_apart(name[-1], after[:1], name)


def _are_apart(left: str, right: str, name: str) -> bool:
    if not (left.isalnum() and right.isalnum()) or _UNSPACED.search(left + right):
        return True
    if left.isdecimal() and right.isdecimal():
        return False
    if len(name) >= LONG and any(map(str.isdecimal, name)):
        return True
    # As in killedByAna.
    return len(name) > 2 and left.islower() and right.isupper() and name[1:].islower()

"""Which of a log's values are people's names, and which only look like one.

Columns go by their names without a role, so that a control and its legal values are judged as one.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import polars as pl

from playalike.io.names import split_words, word_set
from playalike.io.privacy.mentions import find_mentions, fold, is_too_short, list_spellings

_PEOPLE = word_set(
    "player user username nick nickname gamertag account steam steamid opponent opp rival partner teammate "
    "friend participant judge vs against"
)
_PERSONAL = word_set(
    "name playername realname fullname firstname lastname surname displayname screenname alias handle login "
    "email mail phone telephone ip ipv addr address hostname discord twitch battletag xuid puuid psn hwid "
    "birthday birthdate dob postcode zipcode"
)
_ROLES = word_set(
    "victim killer attacker defender shooter assister assist healer owner holder host guest winner loser "
    "leader captain sender recipient receiver speaker author by who villain challenger dealer member "
    "spectator coach tester reporter voter buyer seller person mate white black"
)
"""Mostly filled by people."""
_MAYBE_PEOPLE = _PERSONAL | _ROLES
_MAYBE_PEOPLE |= word_set("enemy enemie foe ally allie other target vote voted p nearest closest")
_KINDS_OF_NAME = word_set("real full display screen given family middle legal char character profile persona")
_FREE_TEXT = word_set("chat msg message text say said comment note event log feed")
_ID_WORDS = word_set("id ids uid uuid guid name names tag handle")
_WHICH = word_set(
    "p my our their current last next other enemy team main first second opponents teammates friends"
)
_PART = re.compile(r"\.(key|value|\d+)$")
"""What reading adds to the name of a map or a list."""
_BETWEEN_NAMES = re.compile("[,;|]")
_NOBODY = word_set("none nobody noone no null nil nan n/a na - ? unknown pass skip draw tie self all total")
_GAME_WORDS = _NOBODY | word_set(
    "left right up down north south east west forward back front near far top bottom middle center centre "
    "red blue green yellow black white home away rock paper scissors jump fire shoot attack block move run "
    "walk wait stay stop idle hit miss win lose yes on off true false low high easy normal medium hard "
    "bot human clone population ai cpu npc world player enemy seat cause"
)
_THINGS = _GAME_WORDS | word_set(
    "lava water fall spikes trap environment wall coin ball goal head body orc troll goblin zombie skeleton "
    "slime monster boss minion tower turret"
)
"""What kills, or is aimed at, besides people."""
_EPISODE_WORDS = word_set(
    "episode ep match game run round session level stage trial day log play take part seed test train csv "
    "tsv json jsonl parquet gz"
)
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+|(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?!\d)")
_HANDLE = re.compile(r"[^\W\d_]{3}(\d\d|#\d{4}|_\d{4})|^xX.+Xx$|^\[\w+\]\w|^@\w\w")
_NEVER_BY_CHANCE = 9
"""Digits of a number, or letters of a word."""


class People:
    """`names` has the players, and those who have no rows but are in a column of names."""

    def __init__(
        self, players: Iterable[str], values: Mapping[str, set[str]], controls: Collection[str], is_wary: bool
    ) -> None:
        """With `is_wary`, a doubtful value is left alone. Otherwise it is a name, as a leak is worse."""
        self.names, self.columns, self._is_wary = set(players), set[str](), is_wary
        self._with_phrases = set(controls)
        """The columns in which a game word may be part of a phrase."""
        self._spellings = {fold(name): name for name in sorted(self.names, reverse=True)}
        self._has_word_names = any(name.isalpha() and name.islower() for name in self.names)
        self._actions = [values[column] - _NOBODY for column in controls if not names_people(column)]
        strangers = set[str]()
        for column, cells in values.items():
            if (found := self._find_strangers(column, cells)) is not None:
                self.columns.add(column)
                strangers |= found
            if not is_wary:
                handles = _find_handles(cells)
                if suspects := self._find_suspects(column, cells, handles, column in controls):
                    self.columns.add(column)
                strangers |= suspects | set(filter(self._is_new, handles))
                strangers.update(_ADDRESS.findall("\n".join(cells)))
        for parent, keys in _group_keys(values).items():
            if any(self._is_player(key) and not _is_ordinary(key) for key in keys):
                strangers |= self._find_strangers(parent, keys) or set()
            if not is_wary:
                strangers |= {key for key in _find_handles(keys) if self._is_new(key) and not key.islower()}
        for name in sorted(strangers):
            self.names.add(self._spellings.setdefault(fold(name), name))
        forms = {fold(form): name for name in sorted(self.names) for form in list_spellings(name)}
        self._spellings = forms | self._spellings

        self._ordinary = set(filter(_is_ordinary, self._spellings))
        self.game_words: dict[str, set[str]] = {}
        """For each column, names that it seems to have only by chance, as a map called "forest" would."""
        for column in sorted(values.keys() - self.columns):
            if found := self._find_game_words(column, values[column], column in controls):
                self.game_words[column] = found
        for column in self.game_words.keys() & controls:
            self._ordinary |= self.game_words[column].intersection(map(fold, values[column]))
        self.field_words = self._find_field_words(list(values))
        """Likewise in the columns' own names."""

    def find(
        self, texts: Sequence[str], column: str | None = None, spared: Collection[str] = ()
    ) -> dict[str, list[tuple[slice, str]]]:
        """For each text that names someone, where and whom."""
        has_people = column in self.columns
        kept = self.game_words.get(column or "", set())
        found = {}
        for text, candidates in zip(texts, self._find_candidates(texts), strict=True):
            if has_people and self._is_player(text):
                candidates = [fold(text)]
            else:
                is_list = has_people and _BETWEEN_NAMES.search(text)
                candidates = [n for n in candidates if is_list or not (n in self._ordinary or n in spared)]
                if " " not in text or column in self._with_phrases:
                    candidates = [name for name in candidates if name not in kept]
            places: list[tuple[slice, str]] = []
            # The longest goes first, so that "ana maria" is not taken for "ana".
            for name in sorted(candidates, key=lambda name: (-len(name), name)):
                for place in find_mentions(text, name):
                    # player10 and Christiane may be people whom we do not know.
                    if self._is_wary and _runs_on(text, place):
                        continue
                    if all(place.stop <= other.start or other.stop <= place.start for other, _ in places):
                        exact = text[place]
                        places.append((place, exact if exact in self.names else self._spellings[name]))
            if places:
                found[text] = sorted(places, key=lambda each: each[0].start)
        return found

    def _find_candidates(self, texts: Sequence[str]) -> list[list[str]]:
        if not texts:
            return []
        lowered = pl.Series(list(map(fold, texts)), dtype=pl.String)
        return lowered.str.extract_many(list(self._spellings), overlapping=True).list.unique().to_list()

    def _is_player(self, cell: str) -> bool:
        return fold(cell) in self._spellings

    def _find_strangers(self, column: str, cells: set[str]) -> set[str] | None:
        """Find the people in a column who are not players. None unless it is a column of people."""
        words, is_clear = _split_last_part(column), _last_word(column) in _PEOPLE
        if is_clear:
            lists = ([cell] if self._is_player(cell) else _BETWEEN_NAMES.split(cell) for cell in cells)
            cells = {part.strip(" \"'[]") if len(parts) > 1 else part for parts in lists for part in parts}
        known = set(filter(self._is_player, cells))
        rest = {c for c in cells - known if fold(c) not in _GAME_WORDS and not re.fullmatch(r"0?|-\d+", c)}
        are_all_ids = len(known) > 1 and not rest and all(map(may_be_id, known))
        telling = [name for name in known if are_all_ids or not _is_ordinary(name)]
        is_id = not words.isdisjoint(("id", "uid", "steamid", "vote"))

        if not names_people(column):
            is_sure = any(name.isdecimal() and len(name) >= _NEVER_BY_CHANCE for name in telling)
            if not is_sure and len(telling) < max(len(rest), 2):
                return None
            return {cell for cell in rest if re.fullmatch(r"\S*\d\S*", cell) and self._is_new(cell)}
        if telling:
            # "lava" is not a killer's name where the players' names look otherwise.
            alike = (c for c in rest if self._has_word_names or not (c.isalpha() and c.islower()))
            return rest if is_clear else set(filter(self._is_new, alike))
        if is_id and known and (is_clear or not rest):
            return rest
        # All that is left to go by is the column's name, which `facing_opponent` or `players` is too.
        is_plain = is_clear and all(
            word in _PEOPLE | _ID_WORDS | _WHICH or word.isdecimal() for word in words
        )
        if not is_plain or any(known | rest <= actions for actions in self._actions):
            return None
        if all(cell.isdecimal() for cell in known | rest):
            are_ids = not all(map(is_too_short, rest)) if is_id else known and not rest
            return rest if are_ids else None
        return rest if 2 * len(known | rest) > len({fold(cell) for cell in cells} - _NOBODY) else None

    def _find_suspects(self, column: str, cells: set[str], handles: set[str], is_control: bool) -> set[str]:
        """The values that may be people's, going only by the column's name and by how they look."""
        last, words = _last_word(column), _split_last_part(column)
        is_named = last in _PERSONAL or ("name" in words and names_people(column))
        rest = {
            cell
            for cell in cells
            if fold(cell) not in _THINGS
            and not self._is_player(cell)
            and (not is_too_short(cell) or (last in _PERSONAL and may_be_id(cell)))
            and (
                any(map(str.isalpha, cell))
                or is_named
                or (cell.isdecimal() and len(cell) >= _NEVER_BY_CHANCE)
            )
            and (is_named or (self._is_new(cell) and not _BETWEEN_NAMES.search(cell)))
        }
        if not names_people(column):
            has_handles = 3 * len(handles & rest) >= len(rest) and words.isdisjoint(_FREE_TEXT)
            return rest if has_handles else set()
        if any(rest <= actions for actions in self._actions):
            return set()
        if is_named or handles or last in _ROLES or (last in _PEOPLE and words <= _PEOPLE | _MAYBE_PEOPLE):
            return rest
        # An `enemy` or a `target` in lower case is more often a thing, unless the players are written so.
        has_words = self._has_word_names and not is_control and (_GAME_WORDS - _NOBODY).isdisjoint(cells)
        return rest if has_words or not all(cell.islower() for cell in rest) else set()

    def _is_new(self, cell: str) -> bool:
        """Whether it mentions nobody who is already known."""
        return not any(map(self._is_player, re.split(r"[\s:=_,;|]+", cell)))

    def _find_game_words(self, column: str, cells: set[str], is_control: bool) -> set[str]:
        if not (self._is_wary or _FREE_TEXT.isdisjoint(split_words(column))):
            return set()
        found = self.find(list(cells))
        names = {name for places in found.values() for _, name in places}
        others = {cell for cell in cells if cell not in found and fold(cell) not in _NOBODY}
        # The weapon "sniper" and the pose "ghost walk" are not written as Sniper and Ghost are.
        is_recased = all(map(str.istitle, names)) and any(
            all(is_cased(cell) and cell.count(" ") < 2 for cell in (*found, *others))
            for is_cased in (str.islower, str.isupper)
        )
        if is_recased and len(others) >= 2 * len(names) - 1 and all(map(self._may_be_word, names)):
            self._with_phrases.add(column)
            return set(map(fold, names))
        texts = [text for text in found if is_control or " " not in text]
        named = {name for text in texts for _, name in found[text]}
        are_few = len(named) == 1 or 10 * len(named) < len(self.names)
        rest = {fold(cell) for cell in cells} - set(map(fold, named)) - _NOBODY
        stands_out = all(map(str.islower, others)) and not all(map(str.islower, texts))
        has_others = self._is_wary or (len(rest) >= len(named) + (not is_control) and not stands_out)
        return (
            set(map(fold, named)) if are_few and has_others and all(map(self._may_be_word, named)) else set()
        )

    def _may_be_word(self, name: str) -> bool:
        return name.isalpha() and (self._is_wary or len(name) < _NEVER_BY_CHANCE)

    def _find_field_words(self, columns: list[str]) -> set[str]:
        """A plain word in a column's name is a person's where another's fills the same place."""
        alike, as_written = defaultdict(set), set()
        for column, places in self.find(columns).items():
            for place, name in places:
                alike[column[: place.start], column[place.stop :]].add(fold(name))
                if column[place] == name and not (name.islower() or self._is_wary):
                    as_written.add(fold(name))
        people = (
            names
            for (head, tail), names in alike.items()
            if (len(names) > 1 and head + tail) or names_people(head)
        )
        plain = {name for names in alike.values() for name in names if self._may_be_word(name)}
        return plain.difference(as_written, *people)


def may_be_id(name: str) -> bool:
    """Whether a column of only such numbers, all of them players', is unlikely to measure anything."""
    return name.isdecimal() and len(name) > 3


def names_people(column: str) -> bool:
    return _last_word(column) in _PEOPLE | _MAYBE_PEOPLE


def names_players(column: str) -> bool:
    """Whether the column surely holds players, as `player` and `opponent_id` do and `target` does not."""
    return _last_word(column) in _PEOPLE


def may_name_someone(episode: str) -> bool:
    """Whether an episode's name may hold a person's. All may but such as "12" and "2024-05-01/match_7"."""
    return bool(_ADDRESS.search(episode)) or any(
        len(word) >= _NEVER_BY_CHANCE
        if word.isdecimal()
        else not (is_too_short(word) or word in _EPISODE_WORDS)
        for word in split_words(episode)
    )


def _find_handles(cells: Collection[str]) -> set[str]:
    """Find words such as Quentin99, also in a phrase, but not level10 where there is a level11."""
    tokens = {token for cell in cells for token in re.findall(r"(?:\[\w+\]|@)?\w[\w#]*", cell)}
    stems = Counter(re.sub(r"\d+", "0", token) for token in tokens)
    return {token for token in tokens if _HANDLE.search(token) and stems[re.sub(r"\d+", "0", token)] == 1}


def _runs_on(text: str, place: slice) -> bool:
    edges = (text[max(edge - 1, 0) : edge + 2] for edge in (place.start, place.stop) if edge)
    shapes = ("".join(map(_reduce_letter, edge)) for edge in edges)
    return any(re.match(r"\d\d|[asAS](?!s(?![as]))[as]|[AS](A|S(?=[AS]))(?![as])", each) for each in shapes)


def _reduce_letter(letter: str) -> str:
    """Any letter of any alphabet is "a" or "A", but for the s that may end a possessive."""
    return letter if letter in "sS" else "a" if letter.islower() else "A" if letter.isupper() else letter


def _split_last_part(column: str) -> set[str]:
    return set(split_words(_PART.sub("", column).rpartition(".")[2]))


def _last_word(column: str) -> str:
    """The head noun: "opponent" for `opponent_id` and `opponents.0.name`, but not for `opponent_move`."""
    words = [word for word in split_words(_PART.sub("", column)) if not word.isdecimal()]
    if words[-2:] == ["p", "name"]:
        return "player"
    meant = [word for word in words if word not in _ID_WORDS] or words or [""]
    last = meant[-1].removesuffix("s") if len(meant[-1]) > 2 and meant[-1] not in _PERSONAL else meant[-1]
    if words[-1:] == ["name"] and last in _KINDS_OF_NAME | {"first", "last"}:
        return "name"
    return "name" if "name" in words and last not in _PEOPLE | _MAYBE_PEOPLE and "." in column else last


def _is_ordinary(name: str) -> bool:
    return is_too_short(name) or fold(name) in _GAME_WORDS


def _group_keys(columns: Iterable[str]) -> dict[str, set[str]]:
    """A map keyed by names has become columns such as `scores.ana` and `scores.bo`."""
    keys = defaultdict(set)
    for parts in (column.split(".") for column in columns):
        for depth in range(1, len(parts)):
            keys[".".join(parts[:depth])].add(parts[depth])
    return keys

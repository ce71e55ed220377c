"""Taking a player out of whatever we have written, and then searching every file for what is left."""

import hashlib
import os
import re
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from playalike._util.database import open_read_only
from playalike._util.disk import clear_scratch
from playalike._util.places import Place, format_place, inside, is_url
from playalike._util.remote import remote
from playalike.api.forgetting_in_results import erase_in_file, is_our_page, remove_findings
from playalike.clones.storage import CHECKPOINTS
from playalike.core.errors import InputError, NewerFormatError
from playalike.io.privacy.mentions import is_too_short
from playalike.io.privacy.pseudonyms import find_pseudonyms
from playalike.io.privacy.searching import NameSearch
from playalike.live.sharing.exchange import forget_in_share
from playalike.live.sharing.ledger import UNTOLD, forget_everywhere, has_shared
from playalike.live.sharing.share import MARK
from playalike.live.takeover.fields import normalise_names
from playalike.live.takeover.forgetting import Forgotten, add_remains
from playalike.live.takeover.store import INDEX, Store, StoreInUseError
from playalike.studies import store as study_store
from playalike.studies.erasing import erase_judge, forget_leavers
from playalike.studies.study import MATCHES, RESULTS, Study

_TRAINING_FOLDER = re.compile(rf"{CHECKPOINTS}|(unfinished-)?[0-9a-f]{{16}}")


@contextmanager
def _editing_copy(url: Place) -> Iterator[Path]:
    """A local copy, of which only what the block has changed is sent back or removed."""
    place = remote(url)
    if place.kind() == "directory" and any(name.endswith(".sqlite") for name in place.files()):
        raise InputError(
            f"{place} holds a store or a study, whose database cannot be changed safely at a URL. "
            "Run forget where it is in use, and copy it again; or name the other folders one by one."
        )
    with tempfile.TemporaryDirectory(prefix="playalike-") as scratch:
        copy = place.fetch(Path(scratch))
        before = _hash_files(copy)
        yield copy
        after = _hash_files(copy)
        # A file:// place is its own copy, and a share's notice is the only file that can be new.
        for file in sorted({*before, *after}) if copy.is_relative_to(scratch) else ():
            target = place.at(*file.relative_to(copy).parts)
            if file not in after:
                target.remove()
            elif after[file] != before.get(file):
                target.put(file)


def _hash_files(copy: Path) -> dict[Path, bytes]:
    digests = {}
    for path in filter(Path.is_file, [copy, *copy.rglob("*")]):
        with path.open("rb") as file:
            digests[path] = hashlib.file_digest(file, "sha256").digest()
    return digests


@dataclass
class Erasure:
    """In one place. Files go by their paths within it."""

    decisions: int = 0
    clones: int = 0
    answers: int = 0
    changed: list[Path] = field(default_factory=list)
    """The files that were written again or deleted."""
    left: dict[Path, str] = field(default_factory=dict)
    """Those that still have the name, or may have, and what was found."""
    remains: list[str] = field(default_factory=list)
    """What bears their mark without their name, and how to clear it."""

    def add(self, forgotten: Forgotten) -> None:
        self.decisions += forgotten["decisions"]
        self.clones += forgotten["clones"]
        if (remains := forgotten["remains"]) and remains not in self.remains:
            self.remains.append(remains)


def forget(player: str, places: Sequence[Place], relearn: bool = False) -> list[Erasure]:
    """Every place is cleared before any is searched, since they may overlap."""
    (player,) = normalise_names([player])
    for place in places:
        _check(place)
    names, outcomes = [player, *find_pseudonyms(player)], [Erasure() for _ in places]
    local = [
        (Path(place), outcome) for place, outcome in zip(places, outcomes, strict=True) if not is_url(place)
    ]
    before = [_stamp_files(place) for place, _ in local]
    # Studies go first, since they know the code under which a judge is in other files.
    for place, outcome in local:
        names += _forget_in_databases(player, place, relearn, outcome)
    names = list(dict.fromkeys(names))
    ours = [_forget_in_files(names, place, outcome) for place, outcome in local]
    for (place, outcome), stamps, own in zip(local, before, ours, strict=True):
        _search_for_leftovers(names, place, stamps, own, outcome)
    for url, outcome in zip(places, outcomes, strict=True):
        if is_url(url):
            _forget_at_url(names, url, relearn, outcome)
    return outcomes


def _check(place: Place) -> None:
    if is_url(place) and remote(place).is_web:
        raise InputError(
            f"{format_place(place)} is on a web server, where files cannot be listed or changed, "
            "so nothing was. Run forget on the folder that it serves."
        )
    if not _exists(place):
        raise InputError(f"{format_place(place)} does not exist, so nothing was changed. Check the path.")


def _exists(place: Place) -> bool:
    return remote(place).kind() is not None if is_url(place) else Path(place).exists()


def _forget_at_url(names: list[str], url: Place, relearn: bool, outcome: Erasure) -> None:
    # The services must not wait for the download to hear of it.
    if is_share := _exists(inside(url, MARK)):
        outcome.add(forget_in_share(names[0], url, relearn))
    with _editing_copy(url) as copy:
        stamps = _stamp_files(copy)
        if not is_share:
            _forget_in_databases(names[0], copy, relearn, outcome)
        _search_for_leftovers(names, copy, stamps, _forget_in_files(names, copy, outcome), outcome)
    outcome.left = {file: found.replace(str(copy), format_place(url)) for file, found in outcome.left.items()}


def _forget_in_databases(player: str, place: Path, relearn: bool, outcome: Erasure) -> list[str]:
    """Gives their codes in any studies."""
    files, codes = [file for file in _walk(place) if not _is_linked(file, place)], []
    studies = [file.parent for file in files if _is_database(file, study_store.FILE, "leavers")]
    for folder in studies:
        codes += _forget_in_study(player, folder, outcome)
    for file in files:
        if file.name == MARK:
            outcome.add(forget_in_share(player, file.parent, relearn))
        elif _is_database(file, INDEX, "seats", "matches", "games") and file.parent not in (
            study / MATCHES for study in studies
        ):
            outcome.add(_forget_in_store(player, file.parent, relearn))
    return codes


def _is_database(file: Path, name: str, *tables: str) -> bool:
    """Opening someone else's of the same name would put our tables in it."""
    if file.name == name:
        with suppress(sqlite3.Error), closing(open_read_only(file)) as db:
            return {*tables} <= {table for (table,) in db.execute("SELECT name FROM sqlite_master")}
    return False


def _forget_in_study(judge: str, folder: Path, outcome: Erasure) -> list[str]:
    study = Study.open(folder)
    try:
        store = study.store(writes=True)
    except study_store.StudyInUseError as error:
        raise InputError(f"{error} Stop it first, or erase them on its results page.") from None
    with closing(store):
        erased = erase_judge(store, judge)
        decisions, clones = forget_leavers(store, folder / MATCHES)
    remains = "Analyse the study again, since its earlier results held their answers."
    outcome.add(Forgotten(decisions=decisions, clones=clones, remains=remains if erased else None))
    if erased is None:
        return []
    outcome.answers += erased.answered
    remove_findings(folder / RESULTS)
    return [erased.name]


def _forget_in_store(player: str, folder: Path, relearn: bool) -> Forgotten:
    try:
        store = Store(folder)
    except StoreInUseError as error:
        raise InputError(f"{error} Stop it first, or ask it: DELETE /v1/players/NAME.") from None
    with closing(store):
        forgotten = forget_everywhere(store, player, relearn)
        return add_remains(forgotten, UNTOLD) if has_shared(store) else forgotten


def _forget_in_files(names: list[str], place: Path, outcome: Erasure) -> set[Path]:
    """Gives the files that are ours. One that cannot be changed does not stop the rest."""
    ours = set()
    for folder in list(_walk(place)):
        if folder.is_dir() and not _is_linked(folder, place):
            clear_scratch(folder)
    for file in list(_walk(place)):
        for name in names:
            if not file.is_file() or _is_linked(file, place):
                break
            try:
                forgotten = erase_in_file(name, file.resolve() if file.is_symlink() else file)
            except NewerFormatError:
                raise
            except (InputError, OSError):
                break
            if forgotten is None:
                break
            outcome.add(forgotten)
        else:
            ours.add(file)
    return ours


def _search_for_leftovers(
    names: list[str], place: Path, before: dict[Path, object], ours: set[Path], outcome: Erasure
) -> None:
    searches, after = [NameSearch(name) for name in names], _stamp_files(place)
    changed = [file for file, stamp in before.items() if after.get(file) != stamp]
    outcome.changed += [file.relative_to(place) for file in changed if not _is_bookkeeping(file)]

    def search_name(path: Path) -> Iterator[str]:
        finds = (
            search.in_text(path.name)
            for name, search in zip(names, searches, strict=True)
            if path.stem == name or not is_too_short(name)
        )
        return (f"{found} in its name" for found in chain.from_iterable(finds))

    for folder in (folder for file in changed for folder in file.parents if folder.is_relative_to(place)):
        if next(search_name(folder), None) or (folder != place and _TRAINING_FOLDER.fullmatch(folder.name)):
            # Only one that is empty goes.
            with suppress(OSError):
                folder.rmdir()
    files = list(filter(Path.is_file, paths := list(_walk(place))))
    # Only our own files can be told to hold the number 7 and not the player 7.
    foreign = [file for file in files if not (file in ours or _is_bookkeeping(file) or is_our_page(file))]
    finds: dict[Path, str] = {}
    for name, search in zip(names, searches, strict=True):
        finds = search.in_files(foreign if is_too_short(name) else files) | finds
    for path in paths:
        if path.is_dir() and not os.access(path, os.R_OK | os.X_OK):
            finds[path] = "could not be searched: Permission denied"
        if found := finds.get(path) or next(search_name(path), None):
            outcome.left[path.relative_to(place)] = found


def _is_bookkeeping(file: Path) -> bool:
    return file.name.startswith((INDEX, study_store.FILE, MARK)) or file.parent.parent.name == "forgotten"


def _stamp_files(place: Path) -> dict[Path, object]:
    files = ((file, file.stat()) for file in _walk(place) if file.is_file())
    return {file: (stat.st_ino, stat.st_mtime_ns, stat.st_size) for file, stat in files}


def _is_linked(file: Path, place: Path) -> bool:
    """What a link leads to is outside the place, so it is searched and not changed."""
    return file.resolve() != place.resolve() / file.relative_to(place)


def _walk(path: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """The path and all that is under it, through links but not round their loops."""
    if os.path.exists(path):  # noqa: PTH110
        yield path
    with suppress(OSError):
        if path.is_dir() and (real := path.resolve()) not in above:
            for child in sorted(path.iterdir()):
                yield from _walk(child, above | {real})

"""Taking a player out of a share, or out of what is kept at a URL."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playalike._util.places import Place, remote
from playalike.core.errors import InputError
from playalike.live.sharing.share import Notice, Share
from playalike.live.takeover.fields import as_recorded
from playalike.live.takeover.forgetting import Forgotten


def from_share(player: str, place: Place, relearn: bool) -> Forgotten:
    """The notice goes first: from then on no service uses their play, even if it cannot be removed."""
    share, notice = Share(place), Notice.about(as_recorded([player])[0], relearn)
    share.check(may_be_new=False)
    share.announce(notice)
    remains = "Each service that uses this share forgets them when it next looks, or next starts."
    return Forgotten(decisions=share.clear(notice.player), clones=0, remains=remains)


@contextmanager
def through_a_copy(url: Place) -> Iterator[Path]:
    """A local copy, of which only what the block has changed is sent back or removed."""
    place = remote(url)
    if place.kind() == "directory" and any(name.endswith(".sqlite") for name in place.files()):
        raise InputError(
            f"{place} holds a store or a study, whose database cannot be changed safely at a URL. "
            "Run forget where it is in use, and copy it again; or name the other folders one by one."
        )
    with tempfile.TemporaryDirectory(prefix="playalike-") as scratch:
        copy = place.fetch(Path(scratch))
        before = _digests(copy)
        yield copy
        after = _digests(copy)
        # A file:// place is its own copy, and a share's notice is the only file that can be new.
        for file in sorted({*before, *after}) if copy.is_relative_to(scratch) else ():
            target = place.at(*file.relative_to(copy).parts)
            if file not in after:
                target.remove()
            elif after[file] != before.get(file):
                target.put(file)


def _digests(copy: Path) -> dict[Path, bytes]:
    digests = {}
    for path in filter(Path.is_file, [copy, *copy.rglob("*")]):
        with path.open("rb") as file:
            digests[path] = hashlib.file_digest(file, "sha256").digest()
    return digests

"""Files at fsspec URLs. The rest of the code sees local copies, and errors without secrets in them.

fsspec is slow to import, so that waits until a URL is met.
"""

import re
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

from playalike._util.disk import SCRATCH, replacing_file
from playalike._util.places import Place, format_place, inside, is_url, url_of, without_credentials
from playalike.core.errors import InputError, unknown

_WILDCARD = re.compile(r"[*?\[]")
_UNFINISHED = re.compile(rf"(^|/){SCRATCH.pattern}(/|$)")
_PASSWORD = re.compile(r"://[^/:@]*:([^@]+)@")
_PAGE = re.compile(rb"\s*<(!doctype html|html)", re.IGNORECASE)
_REFUSALS = (401, 403)


class MissingError(InputError):
    pass


def check_backend(url: str) -> None:
    """It connects to nothing."""
    import fsspec

    for scheme in re.findall(r"(?:^|::)([a-zA-Z][\w+-]+)(?=::|://)", url):
        try:
            fsspec.get_filesystem_class(scheme)
        except ImportError as error:
            package = getattr(error.__cause__, "name", None) or error.name
            way = f"Run: pip install {package.partition('.')[0]}" if package else str(error)
            raise InputError(f"{format_place(url)} needs a package that is not installed. {way}") from None
        except ValueError:
            raise unknown("kind of URL", scheme, fsspec.available_protocols()) from None


class Remote:
    def __init__(self, url: str) -> None:
        import fsspec

        self.url = url
        check_backend(url)
        try:
            self._system, self._path = fsspec.core.url_to_fs(url)
        except Exception as error:
            raise self._explained(error, "opened") from None

    def __str__(self) -> str:
        return format_place(self.url)

    @property
    def name(self) -> str:
        path: str = self._path.partition("?")[0] if self.is_web else self._path
        return _last_part(path)

    def at(self, *names: str) -> Self:
        if not names:
            return self
        other, name = copy(self), "/".join(names)
        other.url = str(inside(self.url, name))
        other._path = other.url if self.is_web else f"{self._path.rstrip('/')}/{name}"
        return other

    def kind(self) -> str | None:
        """It is "file", "directory" or nothing."""
        with suppress(MissingError), self._trying("read"):
            return str(self._system.info(self._path)["type"])
        return None

    def names(self) -> list[str]:
        """Of what is directly in this folder, if there is one."""
        with suppress(MissingError), self._trying("listed"):
            paths = [path.rstrip("/") for path in self._system.ls(self._path, detail=False)]
            own = self._path.rstrip("/")
            return sorted(_last_part(path) for path in paths if path != own and not _UNFINISHED.search(path))
        return []

    def files(self) -> list[str]:
        """All that are under this folder, as paths from it."""
        with self._trying("listed"):
            return self._below(self._path, self._system.find(self._path))

    def read(self) -> bytes:
        with self._trying("read"):
            return bytes(self._system.cat_file(self._path))

    def get(self, file: Path) -> Path:
        with self._trying("read"):
            file.parent.mkdir(parents=True, exist_ok=True)
            self._system.get_file(self._path, str(file))
        return file

    def fetch(self, folder: Path) -> Path:
        """Copy the file, the folder or the glob's files into `folder`. What is local needs no copy."""
        if self.is_web and re.search(r"\*|/$", self._path.partition("?")[0]):
            raise InputError(f"{self} is on a web server, which cannot list files. Name each, or an archive.")
        if (kind := self.kind()) and self._is_local:
            return Path(self._path)
        if kind == "file":
            return self._unless_a_page(self.get(folder / self.name))
        root, names = self, self.files() if kind else []
        if not kind and not self.is_web and (wildcard := _WILDCARD.search(self._path)):
            root = copy(self)
            root._path = self._path[: wildcard.start()].rpartition("/")[0]
            with self._trying("listed"):
                matches = self._system.glob(self._path, detail=True).items()
                found = [[p] if about["type"] == "file" else self._system.find(p) for p, about in matches]
            names = self._below(root._path, [path for paths in found for path in paths])
        if not names:
            raise self._missing()
        for name in names:
            root.at(name).get(folder / root.name / name)
        return folder / root.name

    def write(self, content: bytes) -> None:
        with tempfile.TemporaryDirectory(prefix="playalike-") as scratch, self._trying("written"):
            (file := Path(scratch) / "content").write_bytes(content)
            self.put(file)

    def put(self, file: Path) -> None:
        """Nobody sees half of it: an object appears when it is whole, and a plain file is renamed."""
        system, folder = self._system, self._path.rpartition("/")[0]
        with self._trying("written"):
            if self._is_local:
                with replacing_file(Path(self._path)) as scratch:
                    system.put_file(str(file), str(scratch))
            elif system.async_impl:
                system.put_file(str(file), self._path)
            else:
                system.makedirs(folder, exist_ok=True)
                part = f"{folder}/.{secrets.token_hex(6)}.part"
                try:
                    system.put_file(str(file), part)
                    system.mv(part, self._path)
                except Exception:
                    with suppress(Exception):
                        system.rm_file(part)
                    raise

    def remove(self) -> None:
        """A file, if it is there."""
        with suppress(MissingError), self._trying("removed"):
            self._system.rm_file(self._path)

    @property
    def _is_local(self) -> bool:
        from fsspec.implementations.local import LocalFileSystem

        return isinstance(self._system, LocalFileSystem)

    @property
    def is_web(self) -> bool:
        return bool(self._path.startswith(("http://", "https://")))

    def _unless_a_page(self, file: Path) -> Path:
        """A web server answers with one for a folder, or to ask for a login."""
        with file.open("rb") as content:
            if self.is_web and _PAGE.match(content.read(100)):
                raise InputError(f"{self} is a web page. Give the address of each file, or of an archive.")
        return file

    def _below(self, folder: str, paths: list[str]) -> list[str]:
        names = {path.removeprefix(folder.rstrip("/")).lstrip("/") for path in paths if path[-1] != "/"}
        if odd := [name for name in names if ".." in re.split(r"[/\\]", name) or Path(name).anchor]:
            raise InputError(f'{self} holds "{odd[0]}", which cannot be the name of a file. Rename it.')
        return sorted(name for name in names if name and not _UNFINISHED.search(name))

    @contextmanager
    def _trying(self, done: str) -> Iterator[None]:
        try:
            # Backends remember listings, and others write here too.
            self._system.invalidate_cache()
            yield
        except InputError:
            raise
        except Exception as error:
            # The backend's own error may quote the whole URL.
            raise self._explained(error, done) from None

    def _missing(self) -> InputError:
        return MissingError(f"There is nothing at {self}. Check the URL.")

    def _explained(self, error: Exception, done: str) -> InputError:
        cause: Any = error.__cause__ if isinstance(error, FileNotFoundError) and self.is_web else error
        said, status = without_credentials(str(cause) or type(cause).__name__), getattr(cause, "status", None)
        for password in _PASSWORD.findall(self.url):
            said = said.replace(password, "***").replace(unquote(password), "***")
        kind = type(cause).__name__
        if isinstance(cause, PermissionError) or status in _REFUSALS or re.search("Credential|Auth", kind):
            return InputError(
                f"Access to {self} was refused ({said}). Check the credentials and their rights."
            )
        if done != "written" and (
            isinstance(cause, FileNotFoundError | NotADirectoryError | None) or status == 404
        ):
            return self._missing()
        if isinstance(cause, NotImplementedError):
            return InputError(f"{self} is of a kind that cannot be {done}. Choose another place.")
        return InputError(f"{self} cannot be {done}: {said.rstrip('.')}. Check the URL and the connection.")


def _last_part(path: str) -> str:
    name = re.split(r"[/\\]", path.rstrip("/"))[-1]
    return "files" if name in ("", ".", "..") else name


def remote(place: Place) -> Remote:
    """A URL's file system, or that of a local path."""
    return Remote(url_of(place) or f"file://{Path(place).absolute().as_posix()}")


@contextmanager
def fetched(place: Place) -> Iterator[Path]:
    """A local copy under the same name, to be read within the block. A local path is given back as it is.

    A file gives a file. A folder gives a folder, and so does a glob: the last one before its wildcards.
    """
    if not is_url(place):
        yield Path(place)
        return
    with tempfile.TemporaryDirectory(prefix="playalike-") as scratch:
        yield remote(place).fetch(Path(scratch))


@contextmanager
def uploading(place: Place) -> Iterator[Path]:
    """A local path of the same name, for a file or a folder that goes to the URL if the block ends well.

    Each file appears whole. A local path is given back as it is.
    """
    if not is_url(place):
        yield Path(place)
        return
    target = remote(place)
    with tempfile.TemporaryDirectory(prefix="playalike-") as scratch:
        yield (made := Path(scratch) / target.name)
        for file in sorted(made.rglob("*")) if made.is_dir() else [made]:
            if file.is_file():
                target.at(*file.relative_to(made).parts).put(file)

"""From the name of someone else's game to a Game."""

import hashlib
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from playalike.core.errors import InputError, listing, unknown
from playalike.core.game import Game
from playalike.sim.adapters import extra

MAKERS = ("parallel_env", "env")
"""What PettingZoo calls a module's environments, the better suited first."""
FAMILIES = ("classic", "butterfly", "sisl", "atari")


def from_gymnasium(name: str) -> Game:
    """`name` is what `gymnasium.make` takes."""
    gymnasium = extra("gymnasium")
    return _foreign(f"gymnasium:{name}", lambda: gymnasium.make(name, disable_env_checker=True))


def from_pettingzoo(name: str) -> Game:
    """`name` is a module, which for PettingZoo's own may leave out the package and the family."""
    extra("pettingzoo")
    dotted = name.replace("/", ".")
    for path in (dotted, f"pettingzoo.{dotted}", *(f"pettingzoo.{family}.{dotted}" for family in FAMILIES)):
        try:
            module = import_module(path)
        except ModuleNotFoundError as error:
            if not f"{path}.".startswith(f"{error.name}."):
                raise InputError(
                    f'{name} needs "{error.name}", which is not installed. Try: pip install {error.name}'
                ) from error
        except Exception as error:
            raise InputError(f"{path} could not be loaded: {type(error).__name__}: {error}") from error
        else:
            if maker := next(
                (getattr(module, m) for m in MAKERS if callable(getattr(module, m, None))), None
            ):
                return _foreign(f"pettingzoo:{name}", maker)
    raise InputError(
        f'There is no PettingZoo environment "{name}". Name its module, as in classic.tictactoe_v3.'
    )


def from_file(name: str) -> Game:
    """`FILE.py`, or `FILE.py:NAME` where the file holds more than one game."""
    file, _, wanted = (name, "", "") if name.endswith(".py") else name.rpartition(":")
    module = _module(Path(file).expanduser())
    own = {
        key: item for key, item in vars(module).items() if getattr(item, "__module__", "") == module.__name__
    }
    if wanted and not hasattr(module, wanted):
        raise unknown(f"name in {file}", wanted, own)
    found = [wanted] if wanted else _games_among(own)
    if len(found) != 1:
        held = f"several games ({listing(found)})" if found else "no Game and no environment"
        raise InputError(f"{file} defines {held}. Name the class or function, as in {file}:MyGame.")
    maker = getattr(module, found[0])
    try:
        made = maker if isinstance(maker, Game) else maker()
    except Exception as error:
        raise InputError(f"{file}: {found[0]}() failed: {type(error).__name__}: {error}") from error
    if not isinstance(made, Game):
        unused = [made]
        return _foreign(Path(file).stem, lambda: unused.pop() if unused else maker())
    if missing := [part for part in ("name", "version", "spec", "length") if not hasattr(made, part)]:
        raise InputError(
            f"{file}: {found[0]} lacks {listing(missing)}. "
            "help(playalike.Game) says what a game needs, as does docs/reference/writing-games.md."
        )
    return made


def _games_among(defined: dict[str, Any]) -> list[str]:
    classes = {name: item for name, item in defined.items() if isinstance(item, type) and name[0] != "_"}
    # Only the most derived: any other is a base of one of them.
    leaves = {
        n: c for n, c in classes.items() if not any(o is not c and issubclass(o, c) for o in classes.values())
    }
    return (
        [name for name, kind in leaves.items() if issubclass(kind, Game)]
        or [name for name in MAKERS if name in defined][:1]
        or [name for name, kind in leaves.items() if hasattr(kind, "reset") and hasattr(kind, "step")]
    )


def _module(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"{path} does not exist. Check the path of the game.")
    name = f"playalike_game_{hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]}"
    spec = spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[name] = module_from_spec(spec)
    # As when it is run as a script, it can import the files beside it.
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise InputError(f"{path} could not be loaded: {type(error).__name__}: {error}") from error
    return module


def _foreign(name: str, make: Callable[[], Any]) -> Game:
    extra("gymnasium")
    from playalike.sim.adapters.foreign import ForeignGame
    from playalike.sim.adapters.runs import run_of

    return ForeignGame(name, lambda: run_of(make()))

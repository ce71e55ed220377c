"""Other people's games as ours, and ours as theirs."""

from importlib import import_module
from types import ModuleType

from playalike.core.errors import InputError


def extra(module: str) -> ModuleType:
    """Gymnasium or PettingZoo."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(f'This needs {module}. Get it with: pip install "playalike[pettingzoo]"') from None

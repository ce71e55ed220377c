"""Monte Carlo tree search: compiled, on a game's own model, or plainly, on any game's rules."""

from playalike.bots.search.any_game import GameSearch
from playalike.bots.search.model import Found, Model, Settings, search
from playalike.bots.search.prior import Prior, TakesPrior

__all__ = ["Found", "GameSearch", "Model", "Prior", "Settings", "TakesPrior", "search"]

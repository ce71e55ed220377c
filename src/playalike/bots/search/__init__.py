"""Monte Carlo tree search: compiled, on a game's own model, or plainly, on any game's rules."""

from playalike.bots.search.any_game import GameSearch
from playalike.bots.search.model import Model, SearchResult, Settings, search
from playalike.bots.search.prior import Prior, TakesPrior

__all__ = ["GameSearch", "Model", "Prior", "SearchResult", "Settings", "TakesPrior", "search"]

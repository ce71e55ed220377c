"""Which of a game's stock bots a recorded bot is."""

from playalike.core.agent import Player
from playalike.core.errors import Note
from playalike.core.game import Game
from playalike.core.plays import Plays


def recognised_bots(game: Game, plays: Plays) -> tuple[dict[str, Player], list[Note]]:
    """The stock bot that each recorded bot is, by its recorded name."""
    stock = game.bots()
    names = plays.table.filter(kind="bot")["player"].unique().sort()
    return {name: stock[name] for name in names if name in stock}, []

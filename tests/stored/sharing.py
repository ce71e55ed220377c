"""A store at a share, with each exchange made by hand and at once."""

from contextlib import closing, contextmanager
from threading import RLock

from stored import contents
from stored.scripted_play import lights

import playalike
from playalike.live.sharing.exchange import Exchange
from playalike.live.sharing.ledger import Ledger, forget_everywhere
from playalike.live.sharing.share import Share
from playalike.live.takeover.store import Store


@contextmanager
def joined(folder, place):
    with closing(Store(folder)) as store:
        (ledger := Ledger(store)).join(str(place))
        exchange = Exchange(Share(place), store, ledger, RLock())
        exchange.read_notices()
        yield store, ledger, exchange


def share(folder):
    """A maker: a share with the store that sent to it, and a player who has been forgotten."""
    log = lights(episodes=1, steps=10)
    with joined(folder / "store", folder / "share") as (store, ledger, exchange):
        forget_everywhere(store, "gone", relearn=False)
        exchange.announce()
        number, _ = store.open_match("lights", log.episodes[0], log.players)
        ledger.note_open(number)
        playalike.write(log, store.recording("lights", number))
        store.update_match("lights", number, dict.fromkeys(log.players, 10), "filed")
        exchange.send("lights", number)
    return contents.of_table(log.table.drop("episode"))

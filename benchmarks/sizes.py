"""The bytes that the load's matches leave behind, and the processor time of filing and sharing them."""

import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from statistics import mean, median

from threadpoolctl import threadpool_limits

from benchmarks.common import Table
from benchmarks.traffic import GAME, SEATS, scripts
from playalike.io.readers.journal import journal_of
from playalike.live.manager import MatchManager
from playalike.live.sharing.exchange import Exchange
from playalike.live.sharing.ledger import Ledger
from playalike.live.sharing.share import Share
from playalike.live.takeover import learning
from playalike.live.takeover.store import Store

MATCHES = 4
PLAYERS = [f"player {seat}" for seat in range(SEATS)]


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def kilobytes(files: Iterable[Path], each: int = 1) -> str:
    return f"{sum(file.stat().st_size for file in files) / each / 1000:,.0f} kB"


def exchange(store: Store, share: Path) -> Exchange:
    (ledger := Ledger(store)).join(str(share))
    return Exchange(Share(share), store, ledger, threading.RLock())


def record(manager: MatchManager, script: list[str]) -> None:
    manager.handle({"type": "open", "match": "m", "game": GAME, "players": PLAYERS}, manager)
    for step, rest in enumerate(script):
        manager.handle(f'{{"type":"tick","match":"m","step":{step},{rest}', manager)
    manager.handle({"type": "close", "match": "m"}, manager)


def measure(folder: Path, manager: MatchManager, table: Table) -> None:
    store, played, numbers = manager.store, scripts(None)[:MATCHES], range(1, MATCHES + 1)
    for script in played:
        record(manager, script)
    recordings = [store.recording(GAME, number) for number in numbers]
    table.add("ticks in a match", f"{mean(map(len, played)):,.0f}", "")
    table.add("a match's journal", kilobytes(map(journal_of, recordings), MATCHES), "")
    filing = median(seconds(learning.file, str(recording)) for recording in recordings)
    table.add("a match, filed as Parquet", kilobytes(recordings, MATCHES), f"{filing:.2f} s")

    sender = exchange(store, folder / "share")
    sending = median(seconds(sender.send, GAME, number) for number in numbers)
    table.add(
        "a match, sent to a share", kilobytes(folder.glob("share/**/*.parquet"), MATCHES), f"{sending:.2f} s"
    )
    with closing(Store(folder / "other")) as other:
        taking = seconds(exchange(other, folder / "share").import_matches, GAME, PLAYERS[0])
    table.add(
        "a new player's latest matches, taken from it",
        kilobytes(folder.glob("other/**/*.parquet")),
        f"{taking:.2f} s",
    )

    names, shared = list(map(str, recordings)), store.shared_model(GAME, 1)
    learning.share(names[:1], str(shared))
    table.add("the shared model", kilobytes(shared.iterdir()), "")
    clones = {name: store.clone(GAME, name) for name in PLAYERS}
    seconds_to_learn = median(
        seconds(learning.refresh, names, {name: str(clone)}, str(shared), "personal")
        for name, clone in clones.items()
    )
    files = [file for clone in clones.values() for file in clone.iterdir()]
    table.add(
        "a clone, learnt from those matches' files", kilobytes(files, SEATS), f"{seconds_to_learn:.2f} s"
    )


def run() -> Table:
    table = Table(("what", "size", "processor time"))
    with (
        tempfile.TemporaryDirectory() as folder,
        threadpool_limits(1),
        closing(MatchManager(Path(folder, "store"))) as manager,
    ):
        # The trainer's work is done here instead, where it can be timed.
        manager.trainer.close()
        measure(Path(folder), manager, table)
    return table

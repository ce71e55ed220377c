"""Measure some of the logs, and replace only their rows in docs/figures.md."""

import argparse
import logging
import sys

from benchmarks.common import replace_rows, report_missed
from benchmarks.data import require
from benchmarks.raw.table import LOGS, NEEDS, measure, our_figures, peer_figures
from benchmarks.rematches import SEEDS

parser = argparse.ArgumentParser("python -m benchmarks.raw", description=__doc__)
parser.add_argument("logs", nargs="+", choices=LOGS)
parser.add_argument("--seed", type=int, help="print our figures for this one seed, and write nothing")
parser.add_argument("--peer", action="store_true", help="only train and referee the peer, for later runs")
arguments = parser.parse_args()
require({name: NEEDS.get(name, ()) for name in arguments.logs})
logging.getLogger("playalike").setLevel(logging.ERROR)

missed = []
for name in arguments.logs:
    if arguments.peer or arguments.seed is not None:
        for seed in SEEDS if arguments.seed is None else [arguments.seed]:
            (peer_figures if arguments.peer else our_figures)(name, seed)
        continue
    table = measure([name])
    print(table.markdown(), flush=True)
    missed += table.missed
    replace_rows("raw", table, [log.title for log in LOGS.values()])
sys.exit(report_missed(missed))

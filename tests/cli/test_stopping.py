"""Each in a process of its own, since the handlers are for its whole life."""

import os
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="It sends signals.")

PROGRAM = """
import signal, sys, time
from playalike.cli.stopping import stoppable

class Deaf:
    def __del__(self):
        signal.raise_signal({number})

signal.signal(signal.SIGINT, signal.default_int_handler)
with stoppable():
    import playalike
    plays = playalike.stream(sys.argv[1])
    print(len(plays), end="")
    try:
        {stop}
        time.sleep(3600)
    except KeyboardInterrupt:
        sys.exit(130)
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("stop", ["signal.raise_signal({number})", "Deaf()"])
def test_a_stop_is_heard_even_in_a_callback_and_leaves_no_scratch(tmp_path, number, stop):
    (log := tmp_path / "log.csv").write_text("player,act.move\nana,left\nana,right\n")
    (scratch := tmp_path / "scratch").mkdir()
    program = PROGRAM.replace("{stop}", stop).format(number=int(number))
    done = subprocess.run(
        [sys.executable, "-c", program, log],
        env=os.environ | {"TMPDIR": str(scratch)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (done.returncode, done.stdout, done.stderr) == (128 + number, "2", "")
    assert not list(scratch.iterdir())

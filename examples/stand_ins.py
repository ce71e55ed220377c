"""Two scripted players chase a goal along a line, and the second drops out for a while.

python examples/stand_ins.py my-store               # in this process
python examples/stand_ins.py ws://127.0.0.1:8765    # with `playalike serve`
"""

import sys
import time

import playalike

if len(sys.argv) != 2:
    sys.exit(__doc__)

with playalike.StandIns(sys.argv[1]) as stand_ins, stand_ins.match("chase", ["first", "second"]) as match:
    places = [0, 0]
    for step in range(100):
        seats = []
        for seat, place in enumerate(places):
            gap = (5 if step % 20 < 10 else -5) - place
            action = None if seat == 1 and 40 <= step < 60 else {"move": "right" if gap > 0 else "left"}
            seats.append({"observation": {"gap": gap}, "action": action})
        decisions = match.tick(seats, time=step / 8)
        for seat, decision in enumerate(decisions):
            places[seat] += 1 if decision["action"]["move"] == "right" else -1
        print(step, decisions[1]["by"] or "player", flush=True)
        time.sleep(0.01)

"""Our speed beside the peers', on one core. `python -m benchmarks.speed.ours WORK` times our side alone."""


def run():
    # Imported late, since the peers import this package in environments that lack playalike.
    from benchmarks.speed.table import measured

    return measured()

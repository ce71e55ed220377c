from importlib.metadata import version


def test_the_version_is_that_which_is_installed(cli):
    run = cli("--version")
    assert (run.status, run.out) == (0, f"playalike {version('playalike')}\n")

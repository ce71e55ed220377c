from playalike._util import progress


def test_progress_never_passes_the_whole(monkeypatch, capsys):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    with progress.showing(), progress.stage("Work") as report:
        report(1.7)
    assert capsys.readouterr().err.splitlines()[-1] == "Work: 100%"

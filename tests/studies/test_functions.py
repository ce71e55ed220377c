"""A study from start to end, in Python."""

import httpx
import pytest
from studies.running import NO_TLS, Judge

import playalike
from playalike import InputError


def test_a_study_is_made_from_plays_and_paths_served_exported_and_analysed(tmp_path):
    first, second = (
        playalike.play("rps", [bot] * 2, episodes=4, steps=30) for bot in ("random", "prev_move_positive")
    )
    folder, log = str(tmp_path / "study"), playalike.write(second, tmp_path / "bots.parquet")
    made = playalike.new_study(folder, {"dice": first, "steady": log}, seconds=2, clips=4)
    assert made["clips"] == {"dice": 4, "steady": 4}

    with playalike.serve_study(folder) as links:
        assert links.results.startswith(f"{links.judges}results#")
        headers = {"authorization": f"Bearer {'k' * 32}"}
        with httpx.Client(base_url=links.judges, headers=headers, trust_env=False, verify=NO_TLS) as client:
            Judge(client).go_to("end")
    exported = playalike.export_study(folder, tmp_path / "tables")
    assert (exported["judges"], exported["rows"]) == (1, made["trials"])
    findings, report = playalike.analyse_study(folder, alpha=0.01)
    assert findings["counts"]["judges"] == 1
    assert report == tmp_path / "study" / "results" / "report.html"
    assert playalike.dry_run_study(folder, judges=2).findings["is_dry_run"]


def test_a_smaller_difference_takes_more_judges():
    few, many = (playalike.size_study(difference=each)["judges_for_difference"] for each in (0.2, 0.1))
    assert few < many


@pytest.mark.parametrize(
    ("function", "given", "cause"),
    [
        ("new_study", {"design": "pairwis"}, 'Did you mean "pairwise"'),
        ("new_study", {}, "Name recordings or videos"),
        ("new_study", {"sources": {"human": 7}}, "paths or Plays, not from int"),
        ("dry_run_study", {"judges": 0}, "from 1 to 10,000"),
        ("dry_run_study", {"insight": "high"}, "insight must be a number"),
        ("analyse_study", {"alpha": 5}, "alpha must be a number"),
        ("export_study", {}, "study"),
    ],
)
def test_bad_arguments_are_refused_and_leave_nothing(tmp_path, function, given, cause):
    with pytest.raises(InputError, match=cause):
        getattr(playalike, function)(tmp_path / "study", **given)
    assert not any(tmp_path.iterdir())

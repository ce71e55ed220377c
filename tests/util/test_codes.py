"""Forgetting a player whose name is a code, such as pair01_a, that happens to run into a word."""

import polars as pl
import pytest

import playalike
from playalike.io.privacy.searching import NameSearch


@pytest.mark.parametrize("layout", ["asymmetric_advantages", "ASYMMETRIC", "aérien"])
def test_a_match_named_for_a_pair_and_a_layout_is_neither_changed_nor_listed(cli, tmp_path, layout):
    columns = {"episode": f"pair01_{layout}", "player": ["pair01_a", "pair01_b"], "setup.layout": layout}
    log = playalike.write(playalike.read(pl.DataFrame(columns | {"act.go": 1})), tmp_path / "log.parquet")
    (notes := tmp_path / "notes.txt").write_text(f"See pair01_{layout}.")
    assert cli("forget", "pair01_a", tmp_path).status == 0
    assert pl.read_parquet(log).select("episode", "player").rows() == [(f"pair01_{layout}", "pair01_b")]
    notes.write_text(f"In pair01_{layout}, pair01_a won.")
    assert cli("forget", "pair01_a", tmp_path).status == 1


@pytest.mark.parametrize(
    ("name", "text", "is_found"),
    [
        ("player_a", "action,player_action", False),
        ("Team B", "Blue: Team Blue", False),
        ("a_team07", "arena,arena_team07", False),
        ("pair01_a", "pair01_avspair01_b", True),
        ("pair01_a", "pair01_alog,pair02_alog,pair02 alog", True),
        ("pair01_a", "as,pair01_as", True),
        ("pair01_a", "arena,pair01_aRena", True),
        ("pair01_a", "arena,pair01_a_arena", True),
        ("a_team07", "arena_team07,arena_team08", True),
        ("anna_b", "bergmann,anna_bergmann", True),
    ],
)
def test_a_code_is_passed_over_only_inside_a_word_that_is_known_by_itself(tmp_path, name, text, is_found):
    (file := tmp_path / "notes.txt").write_text(text)
    assert NameSearch(name).finds(file) == is_found

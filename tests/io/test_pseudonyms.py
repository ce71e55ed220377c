"""No real name is left in a log that was read with pseudonyms, and nothing else is changed."""

import re

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from playalike import read, stream, write
from playalike.io.privacy.pseudonyms import Pseudonymiser
from playalike.sim import registry

STEAM = 76561198000000001


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("PLAYALIKE_PSEUDONYM_KEY", "key")
    monkeypatch.setattr("playalike.core.streamed.MOST_ROWS", 480)  # A log of duels is streamed in two parts.


def duels(fields, pair=("zelda77", "bo99")):
    """`fields(step, own, other)` gives the rest of a row."""
    return [
        {
            "episode": f"m{step // 20}",
            "step": step % 20,
            "player": own,
            "act.go": ["left", "right", "jump"][step % 3],
        }
        | fields(step, own, other)
        for step in range(120)
        for own, other in (pair, pair[::-1])
    ]


def hidden(path, *real):
    """The plays, once it is checked that they name nobody, read back, and are the same when streamed."""
    plays, streamed = read(path, pseudonymise=True), stream(path, pseudonymise=True)
    said = write(plays, path.with_name("out.jsonl")).read_text() + repr((plays.spec, plays.notes))
    patterns = [name if len(str(name)) > 4 else rf"(?<![a-z\d]){name}(?![a-z\d])" for name in real]
    assert not [name for name in patterns if re.search(str(name), said, re.IGNORECASE)]
    assert (streamed.spec, streamed.parts > 1) == (plays.spec, True)
    assert_frame_equal(
        streamed.scan().collect().sort("episode", "step", "seat"), plays.table, check_column_order=False
    )
    again = read(write(plays, path.with_name("out.parquet")))
    assert (again.digest(), again.spec) == (plays.digest(), plays.spec)
    return plays


def test_a_name_and_an_episode_always_give_the_same_pseudonyms(log):
    plays = read(log("episode,player,act.go\nZELDA77s day,zelda77,x\n"), pseudonymise=True)
    assert (plays.players, plays.episodes) == (["player-d18dc1878d92"], ["episode-cf973bb1eae4"])


@pytest.mark.parametrize("pair", [("zelda77", "bo99"), ("ana", "Søren"), (STEAM, STEAM + 1), (1234, 4321)])
@pytest.mark.parametrize("column", ["obs.opponent", "setup.rival_id", "after.last_hit", "act.target"])
def test_someone_has_one_pseudonym_in_every_column(log, column, pair):
    plays = hidden(log(duels(lambda _, own, other: {column: other}, pair), "log.jsonl"), *pair)
    first, second = plays.table.head(2).select("player", column).rows()
    assert first == second[::-1]


@pytest.mark.parametrize(
    "fields",
    [
        lambda step, own, other: {"obs.chat": f"killed by {other.upper()}" if step % 2 else "gg"},
        lambda step, own, other: {"act.say": f"attack_{other}", "legal.say": ["wait", f"attack_{other}"]},
        lambda step, own, other: {"obs.scores": {own: step, other: 3, "ghost42": 1}},
        lambda step, own, other: {f"obs.dist_to_{other}": step / 7},
        lambda step, own, other: {"act.mute": [other, own][: step % 3]},
        lambda step, own, other: {"event_log": f"{step} hit-{other} seat=0", "team": f"{own}'s", "by": other},
        lambda step, own, other: {
            "obs.opponent": "ghost42",
            "obs.chat": "hi Ghost42",
            "episode": f"ghost42 {step}",
        },
        lambda step, own, other: {"obs.teammates": f"{other};ghost42"},
        lambda step, own, other: {"setup.p2_name": "ghost42"},
        lambda step, own, other: {"obs.killer": [other, "ghost42", "lava"][step % 3]},
        lambda step, own, other: {
            "obs.near": [{"id": name, "x": step / 3} for name in (other, "ghost42")[: 1 + step % 2]],
            "act.target": other if step % 3 else "none",
        },
    ],
)
def test_names_go_from_text_lists_keys_and_strangers(log, fields):
    path = log(duels(fields), "zelda77.jsonl")
    plays = hidden(path, "zelda77", "bo99", "ghost42")
    assert len(plays.spec.lists) == len(read(path).spec.lists)
    assert ("lava" in repr(plays.spec)) == ("lava" in path.read_text())


def test_an_episode_that_is_cut_into_parts_keeps_one_pseudonym(log, monkeypatch):
    monkeypatch.setattr("playalike.core.streamed.MOST_ROWS", 120)
    rows = duels(lambda step, own, other: {"obs.opponent": other, "episode": f"zelda77 {step // 20}"})
    assert len(hidden(log(rows, "log.jsonl"), "zelda77", "bo99").episodes) == 6


@pytest.mark.parametrize("other", ["ghost", STEAM + 5])
def test_opponents_who_never_have_a_row(log, other):
    rows = duels(lambda step, *_: {"obs.opponent_id": other if step % 9 else None})
    hidden(log(rows, "log.jsonl"), other)
    assert (
        read(log(pl.DataFrame(rows, infer_schema_length=None).write_csv()), pseudonymise=True).digest()
        == read(log(rows, "log.jsonl"), pseudonymise=True).digest()
    )


@pytest.mark.parametrize("others", [("Wilhelmina", "Li Wei"), ("carla", "dmitri"), (STEAM + 5, STEAM + 6)])
@pytest.mark.parametrize(
    "column",
    [
        *("enemy_name", "killed_by", "victim", "target_player", "winner", "host", "villain", "white"),
        *("name", "realName", "last_name", "phone"),
    ],
)
def test_people_who_have_no_rows(log, column, others):
    hidden(log(duels(lambda step, *_: {f"obs.{column}": others[step % 2]}), "log.jsonl"), *others)


@pytest.mark.parametrize("text", ["{}", "gg {}!"])
@pytest.mark.parametrize("other", ["Quentin99", "xXreaperXx", "wil#0421", "li.wei@example.org", "192.0.2.17"])
def test_handles_and_addresses_go_from_any_column(log, text, other):
    hidden(log(duels(lambda step, *_: {"obs.seen": [text.format(other), "tree"][step % 2]})), other)


def test_only_episodes_that_can_name_nobody_are_kept(log):
    plain = ["12", "2024-05-01/match_7"]
    rows = "".join(f"{name},zelda77,x\n" for name in (*plain, "carla_vs_Li", STEAM))
    episodes = read(log(f"episode,player,act.go\n{rows}"), pseudonymise=True).episodes
    assert sorted(name for name in episodes if not name.startswith("episode-")) == plain


@pytest.mark.parametrize(
    ("name", "word"),
    [
        *(("Ana Silva", word) for word in ("Ana_Silva", "Ana%20Silva", "Silva, Ana", "anasilva")),
        *(("Marguerite", word) for word in ("Marguerite2", "MargueritesBase", "marguerite_tank")),
        *(("Zelda", word) for word in ("Zelda2", "ZeldasBase", "distToZelda")),
        ("Zelda77", "Zelda772"),
    ],
)
def test_a_name_goes_in_other_spellings(log, name, word):
    def fields(step, *_):
        return {"obs.seen": [word, "tree", "bush"][step % 3], f"obs.{word}": step / 7}

    hidden(log(duels(fields, (name, "bo99")), "log.jsonl"), name.split()[-1])


def test_game_words_stay_where_players_are_named_after_them(log):
    def fields(step, *_):
        return {
            "obs.weapon": ["sniper", "shotgun"][step % 2],
            "obs.pose": ["ghost walk", "idle"][step % 2],
            "obs.level": f"level{10 + step % 3}",
            "obs.item_name": ["Iron Sword", "AK47"][step % 2],
        }

    path = log(duels(fields, ("Sniper", "Ghost")), "log.jsonl")
    assert read(path, pseudonymise=True).spec == read(path).spec
    hidden(log(duels(lambda step, *_: {"obs.chat": ["hi ghost", "gg"][step % 2]}, ("Al", "Ghost"))), "ghost")


def test_a_control_still_picks_the_same_thing(log):
    def fields(step, own, other):
        players = [{"id": name, "x": step + name / 3} for name in (1, 2)]
        return {"obs.players": players[: 1 + step % 2], "act.target": 1 + step % 2 if step % 5 else -1}

    path = log(duels(fields, (1, 2)), "log.jsonl")
    plays, plain = hidden(path), read(path)
    assert sorted(plays.array("act").tolist()) == sorted(plain.array("act").tolist())
    assert set(plays.table["act.target"]) == {*plays.players, "-1"}


@pytest.mark.parametrize(
    "pair", [("left", "right"), ("1", "2"), ("forest", "bo99"), ("heavy", "speed"), ("a", "ana")]
)
def test_ordinary_values_stay(log, pair):
    def fields(step, own, other):
        return {
            "obs.health": step % 4,
            "obs.speed": step / 7,
            "obs.players": 2,
            "obs.opponent": step,
            "obs.enemy": ["orc", "troll"][step % 2],
            "obs.facing_opponent": ["left", "askew"][step % 2],
            "obs.fruit": "a banana",
            "setup.map": ["forest", "cave", "desert"][step // 40],
            "act.hit": ["heavy_punch", "light_punch"][step % 2],
        }

    path = log(duels(fields, pair), "log.jsonl")
    plays, plain = hidden(path), read(path)
    assert plays.spec == plain.spec
    assert_frame_equal(
        *(each.table.drop("player", "episode") for each in (plays, plain)), check_row_order=False
    )


@pytest.mark.parametrize("game", registry.names("game"))
def test_our_games_keep_their_spec(game):
    spec = registry.find_game(game).spec
    assert Pseudonymiser(["0", "1", "2", "left", "rock", "ana"], spec, []).rename_spec() == spec


def test_warnings_quote_no_names(log, cli, tmp_path):
    rows = "".join(f"{step},zelda77,{step / 3},{'x' if step else ''}\n" for step in range(40))
    path = log(f"step,player,obs.hp,act.go\n{rows}40,zelda77,ghost42,x\n", "zelda77.csv")
    for command in (["inspect"], ["convert", "-o", tmp_path / "out.csv"]):
        run = cli(*command, path, "--pseudonymise", "--skip-bad-rows", "--json")
        assert "skipped-rows" in run.out
        assert not re.search("zelda|ghost", run.out + run.err)

import polars as pl
import pytest

from playalike.api.reading import read

LOG = """
Match ID,user,Is_Bot,pos_x,pos_y,pos_next,Jump,act.fire,Layout,half
m1,ana,0,1.5,2.5,9.5,true,0,dust,1
m1,bo,1,3.5,4.5,8.5,false,1,dust,1
"""


def test_options_wildcards_and_standard_names_mix(log):
    plays = read(
        log(LOG),
        episode="match_id",
        player="USER",
        kind="is_bot",
        action=["jump"],
        observe="pos_*",
        after="pos_next",
        setup="layout",
        round="half",
    )
    spec = plays.spec
    assert (spec.names("act"), spec.names("obs")) == (["Jump", "fire"], ["pos_x", "pos_y"])
    assert (spec.names("after"), spec.names("setup")) == (["pos_next"], ["Layout"])
    assert plays.table.select("episode", "kind", "round").rows() == [("m1", "human", 1), ("m1", "bot", 1)]
    assert plays.notes == ()


def test_a_map_file_gives_options_and_arguments_win(log):
    toml = log('player = "user"\naction = ["Jump"]\nobserve = "pos_x"\nskip-bad-rows = true\n', "map.toml")
    assert read(log(LOG), map=toml, observe="pos_y").spec.names("obs") == ["pos_y"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [('playr = "a"', 'Did you mean "player"'), ("player = 3", "one name"), ("=", "not TOML")],
)
def test_a_bad_map_is_refused(log, refusal, content, cause):
    assert cause in refusal(log(LOG), map=log(content, "map.toml"))


def test_a_wrong_option_is_refused(log, refusal):
    assert 'Did you mean "user"' in refusal(log(LOG), player="usr")
    assert "both --action and --observe" in refusal(log(LOG), player="user", action="Jump", observe="Jump")


@pytest.mark.parametrize(
    ("column", "bot", "human"),
    [
        ("is_bot", 1, 0),
        ("isBot", True, False),
        ("is_human", "false", "true"),
        ("ai", "yes", "no"),
        ("type", "CPU", "Human"),
        ("type", "scripted_bot", "player"),
    ],
)
def test_obvious_kinds_need_no_values(column, bot, human):
    table = pl.DataFrame({"player": ["a", "b", "c"], column: [bot, human, None], "act.go": [1, 0, 1]})
    assert read(table, kind=column).table["kind"].to_list() == ["bot", "human", "unknown"]


def test_other_kinds_are_asked_about(log, refusal):
    path = log("player,type,act.go\na,1,x\nb,2,y\n")
    assert "--bot-values" in refusal(path, kind="type")
    assert read(path, kind="type", bot_values=[2]).table["kind"].to_list() == ["human", "bot"]


def test_an_unmapped_table_gets_the_likely_call(refusal):
    table = pl.DataFrame({"user_id": ["a"], "frame": [0], "btn_a": [1], "hp": [3], "next_hp": [2]})
    call = "step='frame', player='user_id', action='btn_a', observe='hp', after='next_hp'"
    assert f"playalike.read(table, {call})" in refusal(table)


def test_pseudonyms_depend_on_the_name_and_the_key(log, monkeypatch, notes):
    path = log("player,act.go\nana,x\nbo,y\n", "ana against bo.csv")
    monkeypatch.setenv("PLAYALIKE_PSEUDONYM_KEY", "one")
    plays = read(path, pseudonymise=True)
    assert "ana" not in plays.table.write_csv()
    assert "PLAYALIKE_PSEUDONYM_KEY" in notes(plays)["pseudonymised"]
    assert read(log("player,act.go\nbo,x\n"), pseudonymise=True).players[0] in plays.players
    monkeypatch.setenv("PLAYALIKE_PSEUDONYM_KEY", "two")
    assert set(read(path, pseudonymise=True).players).isdisjoint(plays.players)


def test_with_no_key_one_is_made_and_kept(log, monkeypatch, tmp_path, notes):
    monkeypatch.delenv("PLAYALIKE_PSEUDONYM_KEY", raising=False)
    monkeypatch.setattr("playalike.io.privacy.pseudonyms.user_config_path", lambda name: tmp_path / name)
    path = log("player,act.go\nana,x\n")
    plays = read(path, pseudonymise=True)
    assert read(path, pseudonymise=True).players == plays.players != ["ana"]
    assert str(tmp_path / "playalike" / "pseudonym.key") in notes(plays)["pseudonymised"]


def test_inputs_are_checked_against_the_game_with_their_lines(log, refusal):
    path = log("step,player,act.throw\n0,a,rock\n0,b,none\n1,a,lizard\n1,b,paper\n")
    assert 'line 4: "lizard" is not a value of the control "move"' in refusal(path, game="rps")
    plays = read(path, game="rps", skip_bad_rows=True)
    assert plays.game == "rps"
    assert plays.table["act.move"].drop_nulls().to_list() == ["rock", "paper"]


def test_a_games_setup_can_come_from_any_column(log, refusal):
    path = log("step,player,Level,act.move\n0,a,cramped_room,up\n0,b,cramped_room,stay\n")
    assert read(path, setup="level", game="kitchen").table["setup.layout"][0] == "cramped_room"
    assert "line 2" in refusal(log("player,setup.layout,act.move\na,attic,up\n"), game="kitchen")


def test_a_column_named_like_a_pattern_is_only_a_column(log):
    assert read(log("player,*,^a$\nana,1,x\n"), action="*").spec.names("act") == ["(*)", "(^a$)"]

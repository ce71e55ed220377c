import csv
import io
import json
import math
import random
import shlex
import zipfile

import pytest

import playalike
from playalike.io.loading import previewing
from playalike.io.options import LogOptions
from playalike.io.readers import registry
from playalike.io.suggestions import command

ROWS = 240
NAMES = ("ana", "bo", "cy")


def table(**columns):
    """CSV with a column for each function of the row's number."""
    random.seed(0)
    text = io.StringIO()
    csv.writer(text).writerows([columns, *([make(row) for make in columns.values()] for row in range(ROWS))])
    return text.getvalue().encode()


def one_of(*values):
    return lambda _: random.choice(values)


def wave(period, size=100):
    return lambda row: round(size * math.sin(row / period), 3)


def axis(period):
    return lambda row: max(-1, min(1, wave(period, 1.5)(row)))


def count(every=1, again=ROWS):
    return lambda row: row % again // every


def names(every):
    return lambda row: NAMES[row // every % 3]


FLAG = one_of(True, False, False)


@pytest.fixture
def suggested(cli):
    """Runs the command that `inspect` prints, and gives its options and its summary."""

    def run(*logs):
        refused = cli("inspect", *logs)
        assert refused.status == 2
        assert "playalike.read" not in refused.err
        line = next(line for line in refused.err.splitlines() if line.startswith("  playalike inspect"))
        arguments = shlex.split(line)[1:]
        again = cli(*arguments, "--json")
        assert again.status == 0, again.err
        pairs = zip(arguments, [*arguments[1:], ""], strict=True)
        options = {name[2:]: value for name, value in pairs if name.startswith("--")}
        return options, json.loads(again.out)

    return run


STYLES = {
    "ticks of a shooter": (
        {"": count(), "tick": count(3), "steamid": lambda row: 76561198000000000 + row % 3, "name": names(1)}
        | {"FIRE": FLAG, "is_scoped": FLAG, "pitch": wave(7), "yaw": wave(9), "X": wave(11), "Y": wave(13)},
        "step=tick player=steamid action=FIRE,pitch,yaw observe=is_scoped,X,Y",
    ),
    "buttons of any name": (
        {"ball_x": count(), "paddle": wave(5), "leftHeld": FLAG, "zap": FLAG, "grounded": FLAG},
        "action=leftHeld,zap observe=ball_x,paddle,grounded",
    ),
    "a mouse": (
        {"timestamp": lambda row: row / 10, "button": one_of("Left", "NoButton")}
        | {"state": one_of("Move", "Move", "Move", "Drag", "Pressed"), "x": wave(5), "y": wave(7)},
        "time=timestamp action=button,state,x,y",
    ),
    "a cursor, and a position of any name": (
        {"run_id": count(40), "gamertag": names(80), "birdPx": wave(3), "cursorX": wave(5), "lmb": FLAG},
        "episode=run_id player=gamertag action=cursorX,lmb observe=birdPx",
    ),
    "a pad": (
        {"LX": axis(5), "RT": lambda row: abs(axis(7)(row)), "RB": FLAG, "depth": wave(9)},
        "action=LX,RT,RB observe=depth",
    ),
    "a car turns by its wheel": (
        {"Steer": wave(3), "Brake": axis(5), "BrakeTemp": wave(6), "Yaw": wave(7), "Pitch": wave(8)},
        "action=Steer,Brake observe=BrakeTemp,Yaw,Pitch",
    ),
    "transitions": (
        {f"obs_{index}": wave(index + 2) for index in range(6)}
        | {"ace": FLAG, "action": one_of(0, 1), "r": one_of(0, 1, 5), "next_obs_0": wave(2.5)},
        "action=action observe=obs_*,ace after=next_obs_0 reward=r",
    ),
    "a running score": (
        {
            "move": one_of("a", "b"),
            "score": count(100),
            "points": one_of(0, 0, 3),
            "next_piece": one_of(*"IO"),
        },
        "action=move observe=next_piece after=score reward=points",
    ),
    "a prize at the end": (
        {"game": count(20), "move": one_of("a", "b"), "payoff": lambda row: 5 * (row % 20 == 19)},
        "episode=game action=move reward=payoff",
    ),
    "a board": (
        {"game": count(20), "ply": count(1, 20), "user": names(1), "column": one_of(*range(7))}
        | {"winner": lambda row: row // 20 % 2},
        "episode=game step=ply player=user action=column after=winner",
    ),
    "cards": (
        {"round": one_of("flop", "river"), "kind": one_of("cash", "free"), "action": one_of("fold", "call")}
        | {"amount": one_of(0, 5), "valid": one_of("fold|call", "call|fold|raise")},
        "action=action,amount observe=round,kind legal=action=valid",
    ),
    "an experiment": (
        {"subject": count(80), "block": count(40, 80), "trial": count(1, 40), "resp": one_of("f", "j")}
        | {"rt": wave(2), "image": lambda row: f"img/{row}.png", "age": lambda row: 20 + row // 80}
        | {"comment": one_of("", "fine"), "uuid": lambda row: f"u{row // 80}", "response_copy": lambda _: ""},
        "episode=subject,block step=trial player=subject action=resp after=rt setup=age",
    ),
    "names that say nothing": (
        {"partie": lambda row: f"p{row // 40}", "zug": count(1, 40), "wer": names(40), "hoehe": wave(3)}
        | {"kopie": wave(3), "taste": one_of("q", "k", "z")},
        "episode=partie step=zug player=wer action=taste observe=hoehe",
    ),
    "bots by other names": (
        {"match": count(40), "user": names(40), "jump": FLAG}
        | {"controller": lambda row: ("human", "mcts", "greedy")[row // 40 % 3]},
        "episode=match player=user kind=controller bot-values=mcts,greedy action=jump",
    ),
    "seats that share a row": (
        {
            "player1": lambda _: "ana",
            "player2": lambda _: "bo",
            "move1": one_of(*"rps"),
            "move2": one_of(*"rps"),
        },
        "player=player# action=move#",
    ),
    "one player's two axes": ({"actions.0": wave(3), "actions.1": wave(4)}, "action=actions"),
    "numbers that could be either": (
        {"jump": FLAG, "gold": lambda row: f"{row % 9 + 1},{row + 100}"},
        "action=jump observe=gold decimal=point",
    ),
    "a clock that jumps about": (
        {"user": lambda _: "ana", "time": lambda row: 10 + row - 30.5 * (row > 200), "jump": FLAG},
        "player=user order=rows action=jump",
    ),
    "a match in two columns": (
        {"table": count(80), "deal": count(20, 80), "osu_user": names(1), "num_players": lambda _: 3}
        | {"card": one_of("AS", "2H"), "platform_x": wave(3), "took": FLAG, "ping": wave(4)},
        "episode=table,deal player=osu_user action=card observe=num_players,platform_x after=took",
    ),
    "think times, and a hand that is dealt": (
        {"hand_id": count(2), "user": lambda _: "ana", "decision": one_of("hit", "stand")}
        | {"player_total": lambda row: row // 2 * 5 % 13 + 4 + 3 * (row % 2), "payout": one_of(0, 5, -5)}
        | {"time": lambda _: round(random.expovariate(0.5), 2)},
        "episode=hand_id player=user action=decision observe=player_total after=time reward=payout",
    ),
    "a whole pad": (
        {"LX": wave(3, 0.4), "RY": wave(4, 0.4), "LT": one_of(0, 90), "RT": one_of(0, 255), "PosX": wave(5)}
        | dict.fromkeys("ABXY", FLAG),
        "action=LX,RY,LT,RT,A,B,X,Y observe=PosX",
    ),
    "a textbook's letters": (
        {"s0": wave(3), "s1": wave(4), "a": one_of(0, 1, 2), "r": one_of(-1, 0, 1), "ns0": wave(5)},
        "action=a observe=s0,s1 after=ns0 reward=r",
    ),
    "features and a label": ({"X.0": wave(3), "X.1": wave(4), "y": one_of(0, 1, 2)}, "action=y observe=X"),
    "where a piece was put": (
        {
            "piece": one_of(*"IOT"),
            "placed_col": one_of(*range(9)),
            "placed_rot": one_of(0, 1, 2),
            "used_hold": FLAG,
        },
        "action=placed_col,placed_rot,used_hold observe=piece",
    ),
    "a choice of words beside a lone flag": (
        {"liike": one_of("vasen", "oikea", "hyppy"), "osuma": FLAG},
        "action=liike observe=osuma",
    ),
    "another language": (
        {"Spieler": names(80), "Aktion": one_of("links", "rechts"), "Punkte": one_of(0, 1)},
        "episode=Spieler player=Spieler action=Aktion reward=Punkte",
    ),
    "seats that are named by colour": (
        {
            "white": lambda _: "ana",
            "black": lambda _: "bo",
            "white_move": one_of(*"rps"),
            "black_move": one_of(*"rps"),
        },
        "player=# action=#_move",
    ),
    "one player's two colours": ({"red_button": FLAG, "blue_button": FLAG}, "action=red_button,blue_button"),
    "an event's envelope": (
        {"session.id": count(40), "session.user.id": names(40), "payload.move": one_of("l", "r")}
        | {"payload.fire": FLAG, "payload.hp": wave(3), "payload.x": wave(4)},
        "episode=session.id player=session.user.id action=payload.move,payload.fire "
        "observe=payload.hp,payload.x",
    ),
    "a stray cell": (
        {"jump": FLAG, "hp": lambda row: "oops" if row == 7 else wave(3)(row)},
        "action=jump observe=hp skip-bad-rows=",
    ),
    "a step that cannot be one": (
        {"user": lambda _: "ana", "step": lambda row: row - row % 7 // 6, "jump": FLAG, "x": wave(3)},
        "player=user action=jump observe=step,x",
    ),
}


@pytest.mark.parametrize(("columns", "expected"), STYLES.values(), ids=STYLES)
def test_each_column_gets_its_role_and_the_command_works(log, suggested, columns, expected):
    options, _ = suggested(log(table(**columns)))
    assert options == dict(item.split("=", 1) for item in expected.split())


def test_a_table_with_no_header_and_episodes_marked_by_a_flag(log, suggested):
    content = table(a=lambda row: f"img/{row}.jpg", b=axis(5), c=wave(3)).partition(b"\n")[2]
    assert suggested(log(content))[0] == {"action": "column_2", "observe": "column_3"}
    options, summary = suggested(log(table(t=count(1, 40), action=FLAG, done=lambda row: row % 40 == 39)))
    assert (options["step"], options["after"], summary["episodes"]) == ("t", "done", 6)


def test_a_clock_in_shuffled_rows_is_not_taken_for_think_times(log, refusal):
    assert "after=" not in refusal(log(table(time=lambda row: row * 77 % ROWS / 10, jump=FLAG)))


@pytest.mark.parametrize(
    "text", ["put('ana', 1, 'left');\n" * 9, "a|b|c\nturn|1\nhit|ana|bo\nend|1|2|3\n" * 9]
)
def test_text_that_only_has_separators_in_it_gets_no_command(log, refusal, text):
    message = refusal(log(text))
    assert "does not look like a table" in message
    assert "likely" not in message


def test_a_group_shares_one_role(log, suggested):
    records = [
        {"matchGuid": f"m{row // 20}", "frameNo": row % 20, "gamertag": "ana"}
        | {"world": {"loc": [row, 170, 2], "score": row // 9, "foes": [{"id": 3, "x": 1.5}] * (row % 3)}}
        | {"cmd": {"viewYaw": row / 3, "zoomLevel": row % 5, "held": ["W", "A"][: row % 3]}}
        for row in range(60)
    ]
    options, summary = suggested(log(records, "log.jsonl"))
    assert (options["action"], options["observe"], options["player"]) == ("cmd", "world", "gamertag")
    assert {"cmd.held.W", "cmd.viewYaw", "world.loc.1"} <= {field["name"] for field in summary["fields"]}


def test_what_is_left_out_is_named_with_the_reason(log, refusal):
    columns, _ = STYLES["an experiment"]
    assert "image (file names), comment (free text), uuid (an id)" in refusal(log(table(**columns)))


def test_files_that_count_their_own_episodes_are_kept_apart(log, suggested, tmp_path):
    for name in NAMES:
        log(table(game=count(80), jump=FLAG), f"{name}.csv")
    assert suggested(tmp_path)[1]["episodes"] == 9


def test_a_column_that_would_take_a_standard_ones_name_is_left_out(log, suggested):
    assert suggested(log(table(**{"obs.x": wave(3), "x": wave(4), "jump": FLAG})))[0] == {"action": "jump"}


def test_a_header_alone_gets_no_guess(log, refusal):
    assert "no rows" in refusal(log("user,jump\n"))


def test_a_folder_for_each_player(log, suggested, tmp_path):
    for name in ("ana/1.csv", "ana/2.csv", "bo/1.csv"):
        log(table(jump=FLAG), name)
    assert suggested(tmp_path)[1]["players"] == 2


def test_a_seat_late_in_a_long_file_is_seen(log, suggested, monkeypatch):
    monkeypatch.setattr("playalike.io.suggestions.message._SAMPLE_CELLS", 300)
    _, summary = suggested(log(table(frame=count(1, 120), half=count(120), jump=FLAG)))
    assert summary["decisions"] == ROWS


def test_odd_names_and_paths_can_be_pasted(log, suggested, refusal, tmp_path, monkeypatch):
    odd = ["-dx, raw", "a*", "it's $5", "speed\n(km/h)", "a#"]
    log(table(**{"btn *": FLAG}, **{name: wave(index + 2) for index, name in enumerate(odd)}), "-my log.csv")
    monkeypatch.chdir(tmp_path)
    assert len(suggested("./-my log.csv")[1]["fields"]) == 6
    call = next(line for line in refusal("-my log.csv").splitlines() if "playalike.read(" in line)
    assert len(eval(call, {"playalike": playalike}).spec.observations) == 5


def test_windows_gets_double_quotes(monkeypatch):
    options = LogOptions(player="@folder")
    with monkeypatch.context() as patch:
        patch.setattr(command.os, "name", "nt")
        written = command.write_command(["C:\\logs", "my logs"], options)
    assert written == 'playalike inspect C:\\logs "my logs" --player "@folder"'


def test_archives_and_urls_are_named_as_they_were_given(log, cli, tmp_path):
    with zipfile.ZipFile(archive := tmp_path / "logs.zip", "w") as file:
        file.writestr("a.csv", table(jump=FLAG))
    for place in (archive, log(table(jump=FLAG)).as_uri()):
        assert f"playalike inspect {shlex.quote(str(place))} --action jump" in cli("inspect", place).err


def test_a_named_stray_is_dropped_and_a_glob_comes_back(log, cli, suggested):
    logs = [log(table(user=names(1), jump=FLAG), f"day{day}.csv") for day in range(6)]
    stray = log("user,age\nana,31\n", "people.csv")
    assert "day*.csv" in cli("inspect", *logs, stray).err
    assert suggested(*logs, stray)[1]["episodes"] == 6


def test_each_game_of_a_raw_folder_gets_its_command(log, cli, tmp_path):
    log(table(t=count(), x=wave(3), steer=wave(4)), "car.csv")
    log(table(t=count(), x=wave(3), jump=FLAG), "hop.csv")
    commands = [line for line in cli("inspect", tmp_path).err.splitlines() if "playalike inspect" in line]
    assert len(commands) == 2
    for line in commands:
        assert json.loads(cli(*shlex.split(line)[1:], "--json").out)["decisions"] == ROWS


@pytest.mark.parametrize("seed", range(25))
def test_any_table_with_a_control_gets_a_call_that_works(log, refusal, seed):
    chance = random.Random(seed)
    pool = "player id episode game step tick t time round kind seat team by reward score key event x done"
    makers = [count(), count(7), count(1, 9), wave(3), names(1), names(50), FLAG, one_of("", "up", "down")]
    columns = {name: chance.choice(makers) for name in chance.sample(pool.split(), 6)}
    message = refusal(log(table(**columns, btn_a=FLAG)))
    if "no column is known" in message:
        call = next(line for line in message.splitlines() if "playalike.read(" in line)
        assert eval(call, {"playalike": playalike}).spec.controls


@pytest.fixture
def parsed(monkeypatch):
    """The names of the files that are read."""
    seen, format = [], registry.by_suffix(previewing.Path("a.csv"))
    read = format.read
    monkeypatch.setitem(vars(format), "read", lambda name, *rest: seen.append(name) or read(name, *rest))
    return seen


@pytest.mark.parametrize("is_packed", [False, True])
def test_many_files_are_not_all_read_to_ask_for_columns(log, refusal, parsed, tmp_path, is_packed):
    paths = [log(f"user,jump\nu{index},1\nu{index},0\n", f"logs/{index}.csv") for index in range(100)]
    with zipfile.ZipFile(tmp_path / "logs.zip", "w") as file:
        for path in paths:
            file.write(path, path.name)
    message = refusal(tmp_path / ("logs.zip" if is_packed else "logs"))
    assert "99 more files" in message
    assert "player='user', action='jump'" in message
    assert 0 < len(parsed) <= 12


def test_one_log_among_many_strays_is_found(log, tmp_path):
    for index in range(70):
        log("player,act.go\nana,1\n" if index == 41 else "setting,value\nvolume,3\n", f"{index:02}.csv")
    assert playalike.read(tmp_path).players == ["ana"]

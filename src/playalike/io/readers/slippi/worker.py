"""The process that runs peppi. For each line that it is sent, it decodes the replay in its folder."""

import json
import sys
from pathlib import Path
from typing import Any

import peppi_py  # type: ignore[import-untyped]
import pyarrow  # type: ignore[import-untyped]
from pyarrow import feather


def _tabulate_frames(ids: Any, character: Any) -> Any:
    pre, post = character.pre, character.post
    columns = {
        "frame": ids,
        "buttons": pre.buttons,
        "stick_x": pre.joystick.x,
        "stick_y": pre.joystick.y,
        "cstick_x": pre.cstick.x,
        "cstick_y": pre.cstick.y,
        "trigger": pre.triggers,
        "character": post.character,
        "action_state": post.state,
        "state_age": post.state_age,
        "x": post.position.x,
        "y": post.position.y,
        "facing": post.direction,
        "percent": post.percent,
        "shield": post.shield,
        "stocks": post.stocks,
        "airborne": post.airborne,
        "jumps": post.jumps,
    }
    return pyarrow.table({name: column for name, column in columns.items() if column is not None})


def _list_names(player: Any, metadata: Any) -> list[str]:
    """The most lasting first. Before format 3.9, only the metadata has the online ones."""
    old = (metadata or {}).get("players", {}).get(str(player.port.value), {}).get("names", {})
    code, name = (player.netplay.code, player.netplay.name) if player.netplay else (None, None)
    return [str(each) for each in (code, old.get("code"), name, old.get("netplay"), player.name_tag) if each]


def _decode(replay: Path) -> dict[str, Any]:
    game = peppi_py.read_slippi(str(replay))
    ports = []
    for player, port in zip(game.start.players, game.frames.ports, strict=True):
        frames = replay.with_name(f"{player.port.value}.arrow")
        feather.write_feather(
            _tabulate_frames(game.frames.id, port.leader), frames, compression="uncompressed"
        )
        ports.append(
            {
                "seat": player.port.value,
                "names": _list_names(player, game.metadata),
                "is_human": player.type.name == "HUMAN",
                "cpu_level": player.cpu_level,
                "team": player.team.color if game.start.is_teams and player.team else None,
                "frames": str(frames),
            }
        )
    return {"stage": game.start.stage, "ports": ports}


if __name__ == "__main__":
    for _ in sys.stdin:
        print(json.dumps(_decode(Path(sys.argv[1]))), flush=True)

"""A match's recording as a file for each player, and back. Forgetting someone then only deletes files.

A clone also learns from what the other seats did, so each file names the others of its match.
"""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from playalike.core.errors import InputError, check_version
from playalike.io.writing import write_table
from playalike.live.sharing.share import VERSION, Shard, hash_name
from playalike.live.takeover.action_pool import Example

_KEY, _DESCRIPTION = "playalike-share", "playalike"


class DamagedError(InputError):
    pass


@dataclass(frozen=True)
class ShardContents:
    shard: Shard
    player: str
    rows: pl.DataFrame
    description: str
    companions: list[Shard]
    example: Example | None
    """For a service that has yet to see the shape in which the game sends its actions."""


def pack_match(recording: Path, shards: Mapping[str, Shard], example: Any) -> dict[Shard, bytes]:
    """`shards` are by the player's name."""
    try:
        content = recording.read_bytes()
        table, description = (
            pl.read_parquet(content),
            pl.read_parquet_metadata(io.BytesIO(content))[_DESCRIPTION],
        )
    except (FileNotFoundError, KeyError, pl.exceptions.PolarsError):
        raise DamagedError(f"{recording} cannot be read, so it is not shared.") from None
    about = {"version": VERSION, "match": [shard.path for shard in shards.values()], "example": example}
    metadata, files = {_DESCRIPTION: description, _KEY: json.dumps(about)}, {}
    for name, shard in shards.items():
        if not (rows := table.filter(pl.col("player") == name)).is_empty():
            rows.write_parquet(file := io.BytesIO(), metadata=metadata)
            files[shard] = file.getvalue()
    return files


def unpack_shard(shard: Shard, content: bytes) -> ShardContents:
    try:
        metadata = pl.read_parquet_metadata(io.BytesIO(content))
        about = json.loads(metadata[_KEY])
        check_version(f"The share's {shard.path}", about["version"], VERSION)
        rows = pl.read_parquet(content).sort("step", "seat").cast({"episode": pl.String})
        (player,) = rows["player"].unique()
        if hash_name(player) != shard.player:
            raise ValueError
        others = [one for one in map(Shard.at, about["match"]) if one and one.player != shard.player]
        example = Example(*map(dict, about["example"])) if about["example"] else None
        return ShardContents(shard, player, rows, metadata[_DESCRIPTION], others, example)
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, OSError, pl.exceptions.PolarsError):
        raise DamagedError(f"The share's {shard.path} is damaged, and is done without.") from None


def write_match(contents: Sequence[ShardContents], recording: Path) -> None:
    """Two services may well have given the same name to a match, so this one gets a mark."""
    table = pl.concat([one.rows for one in contents], how="diagonal_relaxed").sort("step", "seat")
    table = table.with_columns(pl.col("episode") + f"@{contents[0].shard.match[:12]}")
    write_table(table, recording, {_DESCRIPTION: contents[0].description})

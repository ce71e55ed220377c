"""From sources to Plays."""
from pathlib import Path
import polars as pl
from playalike.core.plays import Plays
from playalike.core.replay import replay
from playalike.core.spec import Choice, Number, Spec


def read_plays(source, options, game=None):
    if not isinstance(source, Plays):
        items = source if isinstance(source, list | tuple) else [source]
        t = pl.concat([s if isinstance(s, pl.DataFrame) else pl.read_parquet(s) if Path(s).suffix == ".parquet" else pl.read_csv(s, infer_schema_length=None) for s in items])
        names = {getattr(options, k): k for k in ("episode", "step", "seat", "player", "reward", "kind") if getattr(options, k)}
        for option, role in (("action", "act"), ("observe", "obs"), ("after", "after"), ("setup", "setup")):
            names |= {c: f"{role}.{c}" for c in getattr(options, option)}
        t = t.rename(names)
        if "episode" not in t: t = t.with_columns(episode=pl.lit("0"))
        if "seat" not in t: t = t.with_columns(seat=pl.col("player").rank("dense").over("episode") - 1)
        if "step" not in t: t = t.with_columns(step=pl.int_range(pl.len()).over("episode", "seat"))
        if "kind" not in t: t = t.with_columns(kind=pl.lit("unknown"))
        t = t.with_columns(pl.col("kind").cast(pl.String).replace({"0": "human", "1": "bot"}))
        def fields(role):
            return tuple(
                Number(c.name.partition(".")[2], c.min(), c.max(), c.dtype.is_integer()) if c.dtype.is_float() or (c.dtype.is_integer() and role != "act")
                else Choice(c.name.partition(".")[2], tuple(c.drop_nulls().unique().sort()))
                for c in t if c.name.startswith(role + ".") and c.name != "setup.seed")
        source = Plays(t, Spec(fields("act"), fields("obs"), fields("after"), fields("setup"), tuple(t["seat"].unique().sort())))
    return replay(game, source) if game else source

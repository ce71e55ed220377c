"""`playalike inspect`: what is in a log, and what looks wrong."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from playalike.cli.logs import LogOptions, Logs, with_log_options
from playalike.cli.output import AsJson, print_json, printable
from playalike.core.errors import counted, listing, tell

_HEADINGS = {"act": "Controls", "obs": "Seen before deciding", "after": "Known afterwards", "setup": "Set-up"}
_MOST_PLAYERS = 12
_MOST_VALUES = 6
_WIDEST_CELL = 40


@with_log_options
def inspect(logs: Logs, as_json: AsJson = False, *, options: LogOptions) -> None:
    """Show what is in a log, and what looks wrong."""
    from playalike.api.inspecting import MixedGames, inspect_logs
    from playalike.io.geometry_text import describe_geometry

    found = inspect_logs(logs, options)
    if as_json:
        print_json(found.summary)
    elif isinstance(found, MixedGames):
        print(printable("\n".join(_game_lines(found.titles, found.games))))
    else:
        print(
            "\n".join(_lines(found.summary, found.counts, list(describe_geometry(found.geometry)))),
            flush=True,
        )
    tell(() if isinstance(found, MixedGames) else found.doubts)


def _game_lines(titles: Sequence[str], entries: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    yield f"The files are of {len(entries)} different games. Other commands take one at a time."
    for title, entry in zip(titles, entries, strict=True):
        yield f"\n{title}"
        yield f"  {counted(len(entry['files']), 'file')}: {listing(entry['files'], 3)}"
        yield "  " + entry.get("error", f"{_count_play(entry)}, by {counted(entry['players'], 'player')}")
        yield "  " + (entry["command"] or "To pick it, copy its files into a folder of their own.")


def _count_play(summary: Mapping[str, Any]) -> str:
    return f"{counted(summary['decisions'], 'decision')} in {counted(summary['episodes'], 'episode')}"


def _lines(
    summary: Mapping[str, Any], counts: Mapping[str, int], geometry: Sequence[tuple[str, str]]
) -> Iterator[str]:
    game = f" of {_cell(summary['game'])}" if summary["game"] else ""
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in summary["kinds"].items())
    who = counted(summary["players"], "player") + (
        "" if {*summary["kinds"]} <= {"unknown"} else f" ({kinds})"
    )
    yield f"{_count_play(summary)}{game}, by {who}"
    if counts:
        yield "In the files: " + ", ".join(f"{name} {count:,}" for name, count in counts.items())
    for role, heading in _HEADINGS.items():
        if fields := [field for field in summary["fields"] if field["role"] == role]:
            yield f"\n{heading}"
            yield from _aligned(
                [
                    (_cell(field["name"]), field["kind"], _values(field, summary["decisions"]))
                    for field in fields
                ]
            )
    for items in summary["lists"]:
        yield from _list_lines(items, summary["decisions"])
    if summary["reward"] is not None:
        yield f"\nReward: {summary['reward']:,.4g} for a seat in an episode, on average"
    if geometry:
        yield "\nGeometry (correct it with --geometry)"
        width = max(len(part) for part, _ in geometry)
        yield from (f"  {part:<{width}}  {printable(text)}" for part, text in geometry)
    if summary["by_player"]:
        yield "\nPlayers"
        yield from _player_lines(summary["by_player"])


def _list_lines(items: Mapping[str, Any], rows: int) -> Iterator[str]:
    sizes = f"{items['shortest']:,} to {counted(items['longest'], 'thing')}"
    yield f"\nSeen as a list: {_cell(items['name'])} ({sizes}, {items['things'] / rows:,.1f} on average)"
    lines = [(_cell(items["id"]), "id", "not learnt from")] if items["id"] else []
    lines += [
        (_cell(field["name"]), field["kind"], _values(field, items["things"] or 1))
        for field in items["fields"]
    ]
    yield from _aligned(lines) if lines else ()


def _values(field: Mapping[str, Any], rows: int) -> str:
    if field["kind"] == "target":
        text = f"one of {_cell(field['of'])} by {field['by']} {_share(field['picks'], rows)}"
    elif field["kind"] == "number":
        text = "" if field["low"] is None else f"{field['low']:,.7g} to {field['high']:,.7g}"
    else:
        used = sorted(zip(field["values"], field["counts"], strict=True), key=lambda pair: -pair[1])
        if field["kind"] == "button":
            text = f"held {_share(sum(count for value, count in used if value), rows)}"
        else:
            text = ", ".join(f"{_cell(value)} {_share(count, rows)}" for value, count in used[:_MOST_VALUES])
            text += f" and {len(used) - _MOST_VALUES:,} more" * (len(used) > _MOST_VALUES)
    return f"{text} ({field['empty']:,} empty)".strip() if field["empty"] else text


def _share(count: int, rows: int) -> str:
    return "<1%" if 0 < count < rows / 100 else f"{count / rows:.0%}"


def _player_lines(players: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """Those with the most play and, if some are left out, the one with the least."""
    shown = players if len(players) <= _MOST_PLAYERS else [*players[: _MOST_PLAYERS - 2], players[-1]]
    width = len(f"{players[0]['decisions']:,}")
    *most, least = _aligned(
        [
            (
                _cell(player["player"]),
                player["kind"],
                " " * (width - len(f"{player['decisions']:,}")) + _count_play(player),
            )
            for player in shown
        ]
    )
    yield from most
    if len(shown) < len(players):
        yield f"  ... {len(players) - len(shown):,} more, which --json lists"
    yield least


def _cell(value: object) -> str:
    text = printable(str(value)).replace("\n", "\\n")
    return text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 3] + "..."


def _aligned(rows: Sequence[tuple[str, str, str]]) -> list[str]:
    from rich.cells import cell_len, set_cell_size

    first, second = (max(cell_len(row[column]) for row in rows) for column in (0, 1))
    return [f"  {set_cell_size(name, first)}  {kind:<{second}}  {rest}" for name, kind, rest in rows]

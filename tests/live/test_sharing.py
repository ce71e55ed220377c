import io
import json
import secrets
import threading
from contextlib import closing

import fsspec
import polars as pl
import pytest
from serving import Service, habit, opening, played, tick, until

import playalike
from playalike.core.errors import InputError
from playalike.io.writing import write
from playalike.live.manager import MatchManager
from playalike.live.rooms.plan import RoomPlan
from playalike.live.rooms.room import Room
from playalike.live.sharing import ledger as ledgers
from playalike.live.sharing.exchange import Exchange
from playalike.live.sharing.ledger import Ledger, forget_everywhere
from playalike.live.sharing.share import MARK, Share, hash_name
from playalike.live.takeover.forgetting import InPlayError, forget
from playalike.live.takeover.store import Store

ODD = "../ana/*?Zoë"
MEMORY = fsspec.filesystem("memory")


class Site:
    """A store and its share, with each exchange made by hand."""

    def __init__(self, folder, url):
        self.store, self.share = Store(folder), Share(url)
        self.ledger = Ledger(self.store)
        self.ledger.join(url)
        self.exchange = Exchange(self.share, self.store, self.ledger, threading.RLock())

    def record(self, *players, steps=40, match="m"):
        number, episode = self.store.open_match("g", match, players)
        self.ledger.note_open(number)
        rows = [
            {"episode": episode, "step": step, "seat": seat, "player": name, "act.move": step % 3}
            for step in range(steps)
            for seat, name in enumerate(players)
        ]
        write(playalike.read(pl.DataFrame(rows)), self.store.recording("g", number))
        self.store.update_match("g", number, dict.fromkeys(players, steps), "filed")

    def visit(self, *wanted):
        self.exchange.read_notices()
        self.exchange.erase(lambda name, relearn: forget(self.store, name, relearn))
        self.exchange.announce()
        for game, match in self.ledger.unsent(99):
            self.exchange.send(game, match)
        for name in wanted:
            self.exchange.import_matches("g", name)

    @property
    def decisions(self):
        files = list(self.store.folder.rglob("*.parquet"))
        return dict(playalike.read(files).table["player"].value_counts().rows()) if files else {}


@pytest.fixture
def url():
    return f"memory://{secrets.token_hex(4)}"


@pytest.fixture
def sites(tmp_path, url):
    made = [Site(tmp_path / name, url) for name in "ab"]
    yield made
    for site in made:
        site.store.close()


def test_a_second_service_plays_the_first_one_s_player_until_they_are_forgotten(tmp_path):
    share = ["--share", (tmp_path / "share").as_uri()]
    often = {"playalike.live.sharing.sync.NEWS_SECONDS": 0.5}
    with Service(tmp_path / "a", *share) as first, Service(tmp_path / "b", *share, constants=often) as second:
        with first.line() as ask:
            ask(opening(players=[ODD, "bo"]))
            for step in range(95):
                ask(tick(step, played(step)))
            ask({"type": "close", "match": "m"})
        with second.line() as ask:
            # They have changed seats, and their match may not even have been sent yet.
            ask(opening(players=["bo", ODD]))
            until(lambda: sum(bool(p["learnt_from"]) for p in second.http.get("/v1/players").json()) == 2)
            second.settle()
            replies = {step: ask(tick(step, played(step, [0, 1])))["seats"] for step in range(100, 200)}
            assert {seat["by"] for seats in replies.values() for seat in seats} == {"clone"}
            for seat in (0, 1):
                own, others = (
                    sum(seats[seat]["action"] == habit(whose, step) for step, seats in replies.items())
                    for whose in (1 - seat, seat)
                )
                assert own > 75 > 60 > others

            assert first.http.delete("/v1/players/bo").json() == {
                "decisions": 95,
                "clones": 1,
                "remains": None,
            }
            assert not list(tmp_path.glob(f"share/play/*/{hash_name('bo')}/*/*"))
            until(lambda: second.http.get("/v1/status").json()["share"]["players_to_forget"])
            ask({"type": "close", "match": "m"})
        until(lambda: [p["player"] for p in second.http.get("/v1/players").json()] == [ODD])
        second.settle()
        for folder in ("a/recordings", "b/recordings", "share/play"):
            assert playalike.read(tmp_path / folder).players == [ODD]


def test_a_share_that_hangs_or_fails_holds_up_no_tick_and_is_caught_up(tmp_path, url, monkeypatch):
    released = threading.Event()

    def unreachable(*_, **__):
        released.wait(120)
        raise ConnectionError("no route")

    with playalike.StandIns(tmp_path, share=url) as stand_ins:
        sync = stand_ins._manager.sync
        assert sync.wait(60)
        with monkeypatch.context() as patch:
            patch.setattr(type(MEMORY), "cat_file", unreachable)
            with stand_ins.match("lights", ["ana", "bo"]) as match:
                for step in range(20):
                    assert match.tick(played(step))[0]["action"] == habit(0, step)
            until(lambda: sync.status()["unsent_matches"])
            released.set()
            assert "no route" in until(lambda: sync.status()["trouble"])
            assert "not been told" in stand_ins._manager.forget("bo")["remains"]
        assert sync.wait(60)
        assert sync.status()["trouble"] is None
    assert [len(Share(url).shards(hash_name(name))) for name in ("ana", "bo")] == [1, 0]
    assert [notice.player for notice in Share(url).notices(0)] == [hash_name("bo")]


def test_play_on_both_is_kept_once_and_only_the_player_s_folder_is_listed(sites, monkeypatch):
    a, b = sites
    a.record(ODD, "bo")
    a.record("cy")
    b.record(ODD, steps=30)
    for site in (a, b, a, b):
        site.visit(ODD, "bo")
    assert (a.decisions, b.decisions) == ({ODD: 70, "bo": 40, "cy": 40}, {ODD: 70, "bo": 40})
    assert (b.store.decisions("g", ODD), len(b.share.shards(hash_name(ODD)))) == (70, 2)

    listed, ls = [], type(MEMORY).ls
    monkeypatch.setattr(
        type(MEMORY), "ls", lambda fs, path, **more: listed.append(path) or ls(fs, path, **more)
    )
    b.exchange.import_matches("g", "cy")
    assert ([hash_name("cy") in path for path in listed], b.decisions["cy"]) == ([True], 40)


def test_a_match_that_was_found_half_sent_is_completed(sites):
    a, b = sites
    a.record("ana", "bo")
    a.visit()
    (late,) = a.share.shards(hash_name("bo"))
    content = a.share.get(late)
    a.share.remove(late)
    b.visit("ana")
    a.share.put(late, content)
    b.visit("bo")
    assert b.decisions == {"ana": 40, "bo": 40}


def test_only_the_latest_play_is_fetched(sites):
    a, b = sites
    for steps in (50, 3000, 3000):
        a.record("ana", steps=steps)
    a.visit()
    b.visit("ana")
    assert b.decisions == {"ana": 6000}


def test_a_late_upload_does_not_bring_anyone_back_but_playing_again_does(sites, tmp_path, url, monkeypatch):
    a, b = sites
    b.record("ana", "bo")
    b.exchange.read_notices()
    forget_everywhere(a.store, "ana", False)
    a.visit()
    b.exchange.send(*b.ledger.unsent(1)[0])
    assert a.share.shards(hash_name("ana"))
    a.visit("bo")
    b.visit()
    assert (a.decisions, b.decisions, a.share.shards(hash_name("ana"))) == ({"bo": 40}, {"bo": 40}, [])

    monkeypatch.setattr(ledgers, "CLOCKS_DIFFER", 0)
    with closing((new := Site(tmp_path / "new", url)).store):
        new.record("ana", steps=35)
        new.visit()
    a.visit("ana")
    assert a.decisions == {"ana": 35, "bo": 40}


def test_nothing_is_sent_of_someone_who_is_to_be_forgotten_after_their_match(sites, url, cli):
    a, _ = sites
    a.record("ana", "bo")
    a.visit()
    a.record("ana", "bo")
    assert "removed 40 decisions" in cli("forget", "ana", url).out

    def in_play(*_):
        raise InPlayError

    a.exchange.read_notices()
    a.exchange.erase(in_play)
    a.exchange.send(*a.ledger.unsent(1)[0])
    assert [len(a.share.shards(hash_name(name))) for name in ("ana", "bo")] == [0, 2]
    a.visit()
    assert (a.decisions, a.ledger.due_count) == ({"bo": 80}, 0)


def test_forgetting_in_a_stopped_store_is_passed_on_when_it_starts(sites, tmp_path, url, cli):
    a, b = sites
    a.record("ana", "bo")
    a.visit()
    b.visit("ana")
    a.store.close()
    assert "not been told" in cli("forget", "ana", tmp_path / "a").out
    with closing((again := Site(tmp_path / "a", url)).store):
        again.visit()
    b.visit("ana")
    assert b.decisions == {"bo": 40}


def test_a_late_notice_does_not_void_play_from_after_a_return(sites, tmp_path, url, cli, monkeypatch):
    monkeypatch.setattr(ledgers, "CLOCKS_DIFFER", 0)
    a, b = sites
    a.record("ana", "bo")
    a.visit()
    a.store.close()
    for place in (tmp_path / "a", url):
        cli("forget", "ana", place)
    b.visit()
    b.record("ana", steps=35)
    b.visit()
    with closing((again := Site(tmp_path / "a", url)).store):
        again.visit()
        b.visit()
        again.visit("ana")
        assert again.decisions == {"ana": 35, "bo": 40}


def test_what_is_newer_or_damaged_or_gone_is_said_to_be(sites, url, caplog):
    a, b = sites
    a.record("ana")
    a.record("bo")
    a.visit()
    a.share.put(a.share.shards(hash_name("ana"))[0], b"PAR1 and no more")
    b.visit("ana")
    assert (b.decisions, "is damaged" in caplog.text) == ({}, True)
    pl.DataFrame({"new": [1]}).write_parquet(
        file := io.BytesIO(), metadata={"playalike-share": '{"version": 2}'}
    )
    a.share.put(a.share.shards(hash_name("bo"))[0], file.getvalue())
    with pytest.raises(InputError, match="newer playalike"):
        b.visit("bo")
    MEMORY.pipe(f"{url}/{MARK}", json.dumps({"version": 2}).encode())
    with pytest.raises(InputError, match=r"newer playalike \(format 2"):
        b.visit()
    MEMORY.rm(url, recursive=True)
    with pytest.raises(InputError, match="has gone"):
        b.visit()
    assert not MEMORY.exists(url)


def test_whoever_is_forgotten_elsewhere_leaves_a_lobby_here(tmp_path, url, cli):
    with closing(MatchManager(tmp_path, share=url)) as manager:
        guest = (room := Room(manager, RoomPlan(game="rps"))).seat("ana")
        assert manager.sync.tell(30)
        cli("forget", "ana", url)
        until(lambda: manager.sync.tell(30) and guest.is_turned_out)
        assert room.seat("ana") is not guest


@pytest.mark.parametrize("where", ["store", "share"])
def test_the_other_seats_files_in_a_share_lose_the_name_and_can_still_be_used(sites, url, cli, where):
    a, b = sites
    a.record("ana", "bo", match="ana-vs-bo")
    a.visit()
    if where == "share":
        assert cli("forget", "ana", url).status == 0
    else:
        forget_everywhere(a.store, "ana", False)
        a.visit()
    b.visit("bo")
    assert b.decisions == {"bo": 40}
    assert playalike.read(b.store.folder / "recordings").episodes[0].startswith("gone-")

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from playalike.api.hosting import hosted
from playalike.core.errors import InputError
from playalike.live.solo.page import playing_page
from playalike.sim.registry import find_game
from playalike.web.serving import local_app, serving


@pytest.fixture
def address(tmp_path):
    with serving(playing_page(hosted(find_game("rps"), ["me", "random"], tmp_path))) as address:
        yield address


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"host": "rebound.test"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
    ],
)
def test_only_our_own_pages_are_answered(address, headers, status):
    assert httpx.get(address, headers=headers, trust_env=False).status_code == status


def test_another_site_cannot_take_the_seat_and_nonsense_is_ignored(address):
    socket = f"{address.replace('http', 'ws')}play"
    with pytest.raises(InvalidStatus), connect(socket, origin="http://elsewhere.test", proxy=None):
        pass
    with connect(socket, proxy=None) as page:
        for message in ("{", b"\0", "[]", '{"down": 3}', '{"command": "clone"}', '{"command": "play"}'):
            page.send(message)
        assert any('"scene":"match"' in page.recv(5) for _ in range(3))


def test_a_port_in_use_is_named(address):
    with pytest.raises(InputError, match="is in use"), serving(local_app("play"), httpx.URL(address).port):
        pass

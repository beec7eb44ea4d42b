import os
import re
import socket
import time
from urllib.parse import parse_qsl

import httpx
import pytest
from starlette.testclient import TestClient

from tests.daemons import daemon_of
from tests.support import files_containing, repository, step
from yesterlog.api.daemon.app import build_app
from yesterlog.api.http.routes import ROUTES as API
from yesterlog.api.ipc.endpoint import endpoint
from yesterlog.api.viewer.access import FOLDER, KEY_DAYS, TICKET_MINUTES, Access
from yesterlog.api.viewer.site import STATIC

TOKEN = "made-up-token"


@pytest.fixture
def access(home):
    return Access(home, TOKEN)


@pytest.fixture
def web(memory):
    return TestClient(build_app(memory, TOKEN), base_url="http://127.0.0.1:20000")


def bearing(secret):
    return {"Authorization": f"Bearer {secret}"}


def age(home, seconds):
    for file in (home / FOLDER).iterdir():
        os.utime(file, (time.time() - seconds,) * 2)


def fields_of(link):
    return dict(parse_qsl(link.partition("#/search?")[2]))


def test_the_files_need_no_token_but_refuse_a_foreign_host_or_origin(web):
    named = {f"/viewer/{file.name}" for file in STATIC.iterdir()} - {"/viewer/index.html"}
    for path in ("/", *named):
        reply = web.get(path)
        assert reply.status_code == 200
        assert "default-src 'none'" in reply.headers["Content-Security-Policy"]
        assert "unsafe" not in reply.headers["Content-Security-Policy"]
        assert reply.headers["Referrer-Policy"] == "no-referrer"
        assert set(re.findall(r"https?://[^/\"]*", reply.text)) <= {"http://www.w3.org"}
    for method, path in [("POST", "/viewer/key"), *(("GET", path) for path in ("/", *named))]:
        for foreign in ({"Host": "example.com"}, {"Origin": "http://127.0.0.1:3000"}):
            assert web.request(method, path, headers=foreign).status_code == 403


def test_no_other_file_is_served(web):
    for path in ("/viewer/", "/viewer/access.py", "/viewer/%2e%2e/access.py"):
        assert web.get(path).status_code == 401
        assert web.get(path, headers=bearing(TOKEN)).status_code == 404


def test_a_ticket_buys_one_key_which_opens_only_the_viewers_calls(web, access, home):
    ticket = access.new_ticket()
    assert web.get("/viewer/calls/status", headers=bearing(ticket)).status_code == 401
    key = web.post("/viewer/key", headers=bearing(ticket)).json()["key"]
    assert web.get("/viewer/calls/status", headers=bearing(key)).status_code == 200
    assert (
        web.get("/viewer/calls/status", headers=bearing(key) | {"Origin": "null"}).status_code
        == 403
    )
    for method, path in [("POST", "/mcp"), *((r.method, r.path) for r in API.values())]:
        assert web.request(method, path, headers=bearing(key)).status_code == 401
    for refused in (ticket, key, "", "../token"):
        assert web.post("/viewer/key", headers=bearing(refused)).status_code == 401
    assert key not in str(list(home.rglob("*")))
    assert files_containing(home, key) == []


def test_tickets_and_keys_expire_and_go_with_the_token(access, home):
    key, ticket = access.redeem(access.new_ticket()), access.new_ticket()
    age(home, TICKET_MINUTES * 60 + 1)
    assert access.redeem(ticket) is None
    assert Access(home, TOKEN).is_key(key)
    assert not Access(home, "another-token").is_key(key)
    age(home, KEY_DAYS * 86_400 + 1)
    assert not access.is_key(key)
    access.new_ticket()
    assert len(list((home / FOLDER).iterdir())) == 1


def test_ui_starts_the_daemon_and_links_to_the_folders_project(
    cli, memory, home, tmp_path, monkeypatch
):
    folder = repository(tmp_path / "shop", remote="https://example.com/team/shop.git")
    memory.remember("Prices are in cents.", project=folder)
    memory.record([step("Hello.", project="a & b")])
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    monkeypatch.setenv("DISPLAY", ":0")
    with daemon_of(home):
        assert cli.json("ui")["project"] is None
        assert fields_of(cli.json("ui", "--project", "a & b")["url"])["project"] == "a & b"
        assert "Nothing is recorded" in cli("ui", "--no-open", "--project", "typo").err
        assert opened == []
        monkeypatch.chdir(folder)
        printed, api = cli("ui").out.strip(), endpoint(home)
        assert len({printed, *opened}) == 2
        for link in (printed, *opened):
            fields = fields_of(link)
            assert fields["project"] == "example.com/team/shop"
            assert api.token not in link
            signed_in = httpx.post(
                f"{api.url}/viewer/key",
                headers=bearing(fields["ticket"]),
                trust_env=False,
                timeout=60,
            )
            assert signed_in.status_code == 200
            assert files_containing(home, fields["ticket"]) == []


def test_ui_says_so_when_the_port_is_taken(cli, home):
    with socket.create_server(("127.0.0.1", endpoint(home).port)), daemon_of(home):
        outcome = cli("ui")
    assert (outcome.status, outcome.out) == (1, "")
    assert "serve --port" in outcome.err

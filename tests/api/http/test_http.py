import asyncio
import threading

import httpx
import pytest

from tests.support import day, step
from yesterlog.api.daemon.app import build_app
from yesterlog.api.http.endpoints import MAX_REQUEST_BYTES
from yesterlog.api.http.routes import ROUTES
from yesterlog.api.work_queue import WorkQueue

TOKEN = "made-up-token"
ADDRESS = "http://127.0.0.1:20000"


class Http:
    def __init__(self, app):
        self._transport = httpx.ASGITransport(app)

    def send(self, method, path, headers=(), **options):
        async def request():
            async with httpx.AsyncClient(transport=self._transport, base_url=ADDRESS) as client:
                sent = {"Authorization": f"Bearer {TOKEN}", **dict(headers)}
                return await client.request(method, path, headers=sent, **options)

        return asyncio.run(request())

    def __call__(self, name, status=200, **arguments):
        route = ROUTES[name]
        given = {"json" if route.method == "POST" else "params": arguments}
        response = self.send(route.method, route.path, **given)
        assert response.status_code == status, response.text
        return response.json()


@pytest.fixture
def http(memory):
    return Http(build_app(memory, TOKEN))


def test_steps_are_recorded_found_and_read(http):
    steps = [step("Why does the cart fail?"), step("The cart ignores quantity.", role="assistant")]
    first, second = http("record", steps=steps)["ids"]
    assert http("recall", query="quantity", project="shop")["hits"][0]["id"] == second
    assert http("facets", project="shop")["sessions"] == {"s1": 2}
    assert http("show", id=first[:10])["text"] == steps[0]["text"]
    assert [e["id"] for e in http("timeline", id=first, before=0)["entries"]] == [first, second]
    assert [e["id"] for e in http("thread", session="s1", offset=1)["entries"]] == [second]
    assert http("sessions", project="shop")["sessions"][0]["steps"] == 2
    (episode,) = http("episodes", session="s1")["episodes"]
    assert (episode["id"], episode["answer"], episode["ending"]) == (first, second, "answered")
    assert http("episode", id=second) == {"episode": episode}
    assert "cart" in http("resume", project="shop")["text"]
    assert http("audit", session="s1") == {"deliveries": []}
    assert http("status")["events"] == 2


def test_memories_are_kept_changed_and_dreamed_over(http, shop):
    here = {"folder": str(shop)}

    def current():
        return [memory["text"] for memory in http("memories", **here)["memories"]]

    old = http("remember", text="We install packages with npm.", at=str(day(0)), **here)["id"]
    http("remember", text="We moved from npm to pnpm.", at=str(day(1)), **here)
    run = http("dream", now=str(day(2)), **here)
    assert current() == ["We moved from npm to pnpm."]
    assert [one["id"] for one in http("runs", **here)["runs"]] == [run["id"]]
    assert "not waiting" in http("approve", 400, id=run["id"])["error"]
    http("undo", id=run["id"])
    assert http("conflicts", **here) == {"conflicts": []}
    new = http("correct", id=old, text="We use bun.")["id"]
    assert new in str(http("history", id=old))
    assert http("pin", id=new) == http("unpin", id=new) == http("retract", id=new) == {"id": new}
    assert current() == ["We moved from npm to pnpm."]


def test_forget_previews_and_never_takes_an_empty_filter_for_everything(http):
    kept, secret = http("record", steps=[step("The cart is slow."), step("Host zebra-7.")])["ids"]
    for empty in ({}, {"ids": []}, {"ids": [], "project": "shop"}, {"all_projects": True}):
        http("forget", 400, **empty)
    http("forget", 400, match=" ", project="shop")
    http("forget", 400, match="zebra")
    preview = http("forget", match="zebra", project="shop", dry_run=True)
    assert (preview["erased"], [event["id"] for event in preview["events"]]) == (False, [secret])
    assert http("show", id=secret)["kind"] == "step"
    assert http("forget", ids=[secret])["erased"]
    assert [http("show", id=id)["kind"] for id in (kept, secret)] == ["step", "erased"]


def test_runs_and_conflicts_come_in_pages(http, memory):
    for service in ("api", "mail"):
        for branch, port in (("main", 8080), ("feature", 9090)):
            memory.remember(f"The {service} port is {port}.", project="shop", branch=branch)
        memory.dream(project="shop")
    runs, conflicts = (http(name, project="shop")[name] for name in ("runs", "conflicts"))
    assert len(runs) == len(conflicts) == 2
    assert http("runs", project="shop", limit=1, offset=1)["runs"] == [runs[1]]
    assert http("run", id=runs[1]["id"][:10]) == runs[1]
    assert http("conflicts", project="shop", limit=1, offset=1)["conflicts"] == [conflicts[1]]
    assert http("dismiss", id=conflicts[0]["newer"]["id"], other=conflicts[0]["older"]["id"]) == {}
    assert http("conflicts", project="shop")["conflicts"] == [conflicts[1]]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": ""}, 401),
        ({"Authorization": f"Bearer {TOKEN}x"}, 401),
        ({"Authorization": b"Bearer \xff"}, 401),
        ({"Host": "example.com"}, 403),
        ({"Host": "localhost.example.com:20000"}, 403),
        ({"Host": "example.com@localhost"}, 403),
        ({"Origin": "https://example.com"}, 403),
        ({"Origin": "http://127.0.0.1:3000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_every_route_refuses_strangers(http, headers, status):
    paths = [(route.method, route.path) for route in ROUTES.values()]
    for method, path in [*paths, ("GET", "/openapi.json"), ("POST", "/mcp"), ("OPTIONS", "/")]:
        response = http.send(method, path, headers)
        assert response.status_code == status
        assert TOKEN not in response.text
        assert "access-control-allow-origin" not in response.headers


def test_a_callers_trace_is_continued(http, memory):
    parent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
    sent = http.send("POST", "/v1/record", {"traceparent": parent}, json={"steps": [step("Hi.")]})
    assert memory.event(sent.json()["ids"][0]).envelope.traceparent == parent


def test_its_own_origin_is_let_in(http):
    own = {"Host": "localhost:20000", "Origin": "http://localhost:20000"}
    assert http.send("GET", "/v1/status", own).status_code == 200


def test_bad_input_is_explained_and_nothing_of_it_is_stored(http):
    assert "step 2" in http("record", 400, steps=[step("fine"), step("x", role="king")])["error"]
    assert "`project`" in http("record", 400, steps=[{"role": "user", "text": "x"}])["error"]
    assert "$.k" in http("recall", 400, query="x", project="shop", k=0)["error"]
    assert "projcet" in http("memories", 400, projcet="shop")["error"]
    assert "no event" in http("show", 404, id="missing")["error"]
    for body in (b"", b"{", b"\xff", b'{"steps": [{"tool": ' + b"[" * 100_000):
        assert http.send("POST", "/v1/record", content=body).status_code == 400
    large = b" " * (MAX_REQUEST_BYTES + 1)
    assert http.send("POST", "/v1/record", content=large).status_code == 413
    assert http.send("GET", "/v1/record").status_code == 405
    assert http("status")["events"] == 0


def test_a_full_queue_is_a_503_and_never_an_empty_result(memory):
    queue, release = WorkQueue(threads=1, waiting=1), threading.Event()
    http = Http(build_app(memory, TOKEN, queue=queue))
    blocking = [queue.submit(release.wait) for _ in range(2)]
    refused = http.send("POST", "/v1/recall", json={"query": "x", "project": "shop"})
    release.set()
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
    blocking[-1].result()
    assert http("recall", query="x", project="shop")["hits"] == []


def test_the_description_covers_every_route(http):
    paths = http.send("GET", "/openapi.json").json()["paths"]
    operations = [operation for path in paths.values() for operation in path.values()]
    assert [operation["operationId"] for operation in operations] == list(ROUTES)
    assert all(operation["summary"] for operation in operations)

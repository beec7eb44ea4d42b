import json
import urllib.error
import urllib.request

import pytest

from evals.experiments.budget import Budget
from evals.experiments.config import Model, Price, Usage
from evals.experiments.usage_proxy import Meter
from tests.clients.model_server import ModelServer, Move

ROUTES = {"anthropic": "/v1/messages?beta=true", "openai": "/chat/completions"}


def meter_for(url, api="openai", max_tokens=None):
    fields = {"api": api, "base_url": url, "api_key_env": "FIRST_KEY", "reply_tokens": 10}
    model = Model(name="pinned", window=1000, prices=(Price(1, 1),), **fields)
    return Meter(model, Budget(1, max_tokens))


def post(meter, text="Hello.", token=None, path=None):
    body = {"model": "dearer", "tools": [1], "messages": [{"content": text}]}
    url = meter.url + (path or ROUTES[meter.model.api])
    headers = {"x-api-key": token or meter.token}
    try:
        with urllib.request.urlopen(
            urllib.request.Request(url, json.dumps(body).encode(), headers)
        ) as response:
            return response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code


@pytest.mark.parametrize("api, suffix", [("anthropic", ""), ("openai", "/v1")])
def test_a_stream_passes_and_its_tokens_are_counted(lab, api, suffix):
    memory = "<yesterlog-memory>".ljust(981, "m") + "</yesterlog-memory>"
    with ModelServer() as server:
        server.moves = [Move("Streamed.", tokens=400)]
        with meter_for(server.url + suffix, api) as meter:
            assert "Streamed." in post(meter, memory + "x" * 994)
        server.shutdown()
    assert meter.requests == [Usage(400, 1, memory=200)]
    assert meter.budget.tokens == 401


@pytest.mark.parametrize(
    "usage",
    [
        {"input_tokens": 5, "cache_read_input_tokens": 90, "output_tokens": 7},
        {"prompt_tokens": 95, "prompt_tokens_details": {"cached_tokens": 90}}
        | {"completion_tokens": 7},
    ],
)
def test_cached_tokens_are_counted_apart(model, usage):
    model.reply = json.dumps({"usage": usage}).encode()
    with meter_for(model.url) as meter:
        post(meter)
    assert meter.requests == [Usage(5, 7, cache_read=90)]


def test_only_the_client_is_served_with_the_cells_model_and_the_real_key(model):
    with meter_for(model.url) as meter:
        assert post(meter, token="another") == 401
        assert post(meter, path="/files") == 404
        post(meter)
    (call,) = model.calls
    assert (call.body["model"], call.headers["authorization"]) == ("pinned", "Bearer made-up-first")
    assert meter.token not in str(call.headers)


def test_a_request_that_could_pass_the_ceiling_is_not_sent(model):
    with meter_for(model.url, max_tokens=200) as meter:
        assert post(meter, "x" * 400) == 403
    assert "200 tokens" in meter.stop
    assert model.calls == []


def test_an_outage_costs_nothing_and_is_over_with_the_next_answer(model):
    with meter_for(model.url) as meter:
        model.reply = 529
        assert post(meter) == 529
        assert "HTTP 529" in meter.outage and meter.stop is None
        model.reply = "Back."
        post(meter)
        assert meter.outage is None
        model.reply = b'data: {"usage": {"output_tokens": 3}}\n\nevent: error\n'
        post(meter)
        assert "broke off" in meter.outage
        model.reply = 401
        post(meter)
    assert "HTTP 401" in meter.stop
    assert meter.budget.tokens == 103

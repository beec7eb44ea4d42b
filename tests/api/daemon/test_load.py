import random
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.daemons import cursor, eventually, hook, step_texts
from tests.support import step
from yesterlog.api.ipc import client, control
from yesterlog.api.ipc.endpoint import endpoint

AGENTS, ROUNDS = 16, 25


@pytest.mark.slow
def test_sixteen_agents_write_and_search_at_once_and_503_is_the_only_refusal(
    memory, home, shop, on_demand
):
    control.ensure_running(home)
    api = endpoint(home)

    def agent(number):
        dice, written = random.Random(number), []
        options = {"base_url": api.url, "headers": api.headers, "trust_env": False, "timeout": 120}
        with httpx.Client(**options) as http:

            def post(name, **arguments):
                while (response := http.post(f"/v1/{name}", json=arguments)).status_code == 503:
                    assert "too many requests" in response.text
                    time.sleep(float(response.headers["Retry-After"]))
                assert response.status_code == 200, response.text
                return response.json()

            for round in range(ROUNDS):
                word = f"agent{number}round{round}"
                (id,) = post("record", steps=[step(word, session=f"s{number}")])["ids"]
                assert id in [
                    hit["id"] for hit in post("recall", query=word, project="shop")["hits"]
                ]
                written.append(word)
                match dice.randrange(8):
                    case 0:
                        post(
                            "remember", text=f"Service {number} is on port {round}.", project="shop"
                        )
                    case 1:
                        post("dream", project="shop")
                    case 2:
                        written.append(f"{word} from a hook")
                        hook(cursor("beforeSubmitPrompt", shop, f"c{number}", prompt=written[-1]))
        return written

    with ThreadPoolExecutor(AGENTS) as pool:
        written = [text for texts in pool.map(agent, range(AGENTS)) for text in texts]
    eventually(lambda: len(step_texts(memory)) >= len(written))
    assert sorted(step_texts(memory)) == sorted(written)
    assert client.ping(home, timeout=30)["problems"] == []
    assert memory.verify().ok

import json

from tests.api.http.test_http import TOKEN, Http
from tests.processors.learning.lessons.support import RULE, current, lesson, said
from yesterlog.api.daemon.app import build_app


def test_a_batch_is_answered_reviewed_and_promoted(memory, tmp_path):
    http, step = Http(build_app(memory, TOKEN)), said(memory, "where is the down step", 1)
    assert http("learn_backlog", project="shop")["turns"] == 1
    batch = http("learn_batch", project="shop")["batch"]
    http("learn_reply", 400, batch=batch, reply="No.")
    reply = json.dumps({"lessons": [lesson(RULE, (step, "the down step"))]})
    assert http("learn_reply", batch=batch, reply=reply)["suggested"] == 1
    ids = [each["id"] for each in http("suggestions", project="shop")["suggestions"]]
    assert http("dismiss_suggestions", ids=ids) == http("accept", ids=ids) == {"ids": ids}
    assert current(memory) == [RULE]
    assert http("promote", ids=ids, folder=str(tmp_path))["written"] == ids
    id = http("remember", text="Seeds are sorted.", project="shop", paths=["seeds/*"])["id"]
    assert http("history", id=id)["memory"]["paths"] == ["seeds/*"]

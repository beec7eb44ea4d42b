import json

import pytest

from evals.__main__ import main
from evals.experiments import chat
from tests.scripted_model import ScriptedModel
from tests.support import Outcome

MODELS = """
judge = "large"
presets.dear-first = ["large:none", "small:grep"]
[models.small]
name = "small-1"
api = "{api}"
base_url = "{url}"
api_key_env = "FIRST_KEY"
window = 100_000
reply_tokens = 100
prices = [{{ input = 1, output = 5 }}]
[models.large]
name = "large-1"
base_url = "{url}"
window = 100_000
reply_tokens = 100
prices = [{{ input = 1000, output = 5000 }}]
[models.tiny]
name = "tiny-1"
base_url = "{url}"
window = 130
reply_tokens = 10
prices = [{{ input = 0, output = 0 }}]
"""


def prompt_of(call):
    return call.body["messages"][-1]["content"]


def first_record(call):
    """A model that repeats the first thing that memory told it."""
    lines = prompt_of(call).splitlines()
    return lines[1].partition("] ")[2] if lines[0] == "<records>" else "Not mentioned"


class Lab:
    """The command line, with its own models and folder."""

    def __init__(self, folder, data, capture):
        self.data, self.out, self.config = data, folder / "out", folder / "models.toml"
        self._capture = capture

    def use(self, url, api="openai"):
        self.config.write_text(MODELS.format(url=url, api=api))

    def evals(self, *arguments):
        self._capture.readouterr()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as exit:
            status = exit.code
        return Outcome(status, *self._capture.readouterr())

    def run(self, benchmark, *arguments):
        places = "--data", self.data, "--out", self.out, "--config", self.config
        return self.evals("experiment", benchmark, *places, "--percent", 100, *arguments)

    def cells(self, benchmark, *arguments):
        outcome = self.run(benchmark, *arguments, "--json")
        assert outcome.status == 0, outcome.err
        return {cell["name"]: cell for cell in json.loads(outcome.out)["cells"]}


def means(cell, *names):
    return [cell["metrics"][name]["mean"] if name in cell["metrics"] else None for name in names]


@pytest.fixture
def lab(tmp_path, data, capsys, monkeypatch):
    monkeypatch.setenv("FIRST_KEY", "made-up-first")
    monkeypatch.setattr(chat, "PAUSES", (0, 0))
    return Lab(tmp_path, data, capsys)


@pytest.fixture
def model(lab):
    with ScriptedModel(first_record) as scripted:
        lab.use(scripted.url)
        yield scripted

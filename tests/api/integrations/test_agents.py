"""The real LangChain and Deep Agents, with a scripted model."""

import asyncio
import json
import re

import pytest

from tests.support import ROOT
from yesterlog.api import StorageError

pytestmark = pytest.mark.slow  # the imports take seconds, so they are made inside the tests

RULE = "We pin httpx to 0.27 because the proxy breaks on newer versions."
ERROR = "ModuleNotFoundError: No module named 'cart_totals'"
THREAD = {"configurable": {"thread_id": "t1"}}


def scripted(*replies):
    """Each reply is a text, or a tool's name and its arguments. `requests` has what it was sent."""
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.outputs import ChatGeneration, ChatResult

    class Scripted(BaseChatModel):
        requests: list
        _llm_type = property(lambda self: "scripted")

        def bind_tools(self, tools, **options):
            return self

        def _generate(self, messages, stop=None, run_manager=None, **options):
            reply = replies[min(len(self.requests), len(replies) - 1)]
            self.requests.append([message.text for message in messages])
            calls = [] if isinstance(reply, str) else [{"name": reply[0], "args": reply[1]}]
            calls = [call | {"id": "call_0"} for call in calls]
            message = AIMessage("" if calls else reply, tool_calls=calls)
            return ChatResult(generations=[ChatGeneration(message=message)])

    return Scripted(requests=[])


@pytest.fixture
def agent(memory):
    from langchain.agents import create_agent
    from langgraph.checkpoint.memory import InMemorySaver

    from yesterlog.api.integrations.langchain import YesterlogMiddleware

    def build(model, tools=(), before=()):
        middleware = [*before, YesterlogMiddleware(memory, project="shop")]
        return create_agent(
            model, tools, system_prompt="Help.", middleware=middleware, checkpointer=InMemorySaver()
        )

    return build


@pytest.fixture(params=["sync", "async"])
def ask(request):
    def ask(agent, text, config=THREAD):
        given = {"messages": [{"role": "user", "content": text}]}
        if request.param == "sync":
            return agent.invoke(given, config)
        return asyncio.run(agent.ainvoke(given, config))

    return ask


def shell():
    from langchain_core.tools import StructuredTool, ToolException

    def run(command: str) -> str:
        """Run a command."""
        if command == "crash":
            raise RuntimeError("the shell is gone")
        if command == "pytest":
            raise ToolException(ERROR)
        return "cart.py"

    return StructuredTool.from_function(run, handle_tool_error=True)


def steps(memory):
    return [(entry.role, entry.text) for entry in memory.thread("t1")]


def test_steps_are_recorded_once_and_known_in_the_next_thread(agent, ask, memory):
    ls = ("run", {"command": "ls"})
    first = agent(scripted(ls, ls, "Noted.", "Bye."), [shell()])
    ask(first, RULE)
    result = ask(first, "Thanks.")
    assert steps(memory) == [
        ("user", RULE),
        *[("tool", "cart.py")] * 2,
        ("assistant", "Noted."),
        ("user", "Thanks."),
        ("assistant", "Bye."),
    ]
    assert result.keys() == {"messages"}
    ask(agent(model := scripted("Hello.")), "Hello.", {"configurable": {"thread_id": "t2"}})
    system = model.requests[0][0]
    assert system.startswith("Help.\n\n<yesterlog-memory>") and RULE in system
    assert [delivery.occasion for delivery in memory.audit("t2")] == ["start"]


def test_a_prompt_and_a_known_error_bring_context_that_is_not_recorded(agent, ask, memory):
    memory.remember("Be brief.", project="shop")
    model = scripted("Hello.", ("run", {"command": "pytest"}), "Done.")
    ask(working := agent(model, [shell()]), "Hello.")
    memory.remember(RULE, project="shop")
    fix = f"`pytest` failed with: {ERROR}\nIt passed after: `pip install -e .`"
    memory.remember(fix, project="shop", kind="fix")
    result = ask(working, "Can we upgrade httpx to a newer version?")
    *_, prompt, _, failure = model.requests[-1]
    assert RULE in prompt and "pip install -e ." in failure
    assert len({request[0] for request in model.requests}) == 1  # or no prompt cache would hold
    assert result["messages"][2].text == "Can we upgrade httpx to a newer version?"
    assert "yesterlog-memory" not in json.dumps(steps(memory))
    assert [delivery.occasion for delivery in memory.audit("t1")] == ["start", "prompt", "failure"]


def test_a_guard_stops_a_call(agent, ask, memory):
    memory.guard(memory.remember("Never crash the shell.", project="shop"), command="^crash")
    model = scripted(("run", {"command": "crash"}), "Done.")
    ask(agent(model, [shell()]), "Go.")
    assert "Never crash the shell." in model.requests[-1][-1]
    assert memory.audit("t1")[-1].occasion == "refusal"


def test_a_tool_that_raises_is_recorded_and_still_raises(agent, ask, memory):
    with pytest.raises(RuntimeError, match="shell is gone"):
        ask(agent(scripted(("run", {"command": "crash"})), [shell()]), "Go.")
    assert memory.thread("t1")[-1].tool.failed


def test_a_rule_survives_summarising_and_the_summary_is_no_prompt(agent, ask, memory):
    from langchain.agents.middleware import SummarizationMiddleware

    summarising = SummarizationMiddleware(
        scripted("A recap."), trigger=("messages", 3), keep=("messages", 1)
    )
    working = agent(model := scripted("Fine."), before=[summarising])
    for text in (RULE, "Go on.", "And on."):
        ask(working, text)
    system, *rest = model.requests[-1]
    assert RULE in system and RULE not in "".join(rest) and "A recap." in rest[0]
    assert "recap" not in json.dumps(steps(memory))


def test_a_project_that_is_off_gets_and_gives_nothing(agent, ask, memory):
    memory.remember(RULE, project="shop")
    memory.switch(False, project="shop")
    ask(agent(model := scripted(("run", {"command": "ls"}), "Fine."), [shell()]), "About httpx?")
    assert model.requests[0] == ["Help.", "About httpx?"]
    assert len(list(memory.events())) == 1


def test_the_agent_goes_on_when_the_disk_is_full(agent, ask, memory, monkeypatch, caplog):
    def refuse(events):
        raise StorageError("the disk is full")

    monkeypatch.setattr(memory._home.log, "append", refuse)
    assert ask(agent(scripted("Fine.")), "Hello.")["messages"][-1].text == "Fine."
    assert "the disk is full" in caplog.text


def test_the_manuals_deep_agent_has_a_memory_folder_with_history(ask):
    path = "/memories/AGENTS.md"
    model = scripted(
        ("write_file", {"file_path": path, "content": "Deploy on Fridays."}),
        ("edit_file", {"file_path": path, "old_string": "Fridays", "new_string": "Mondays"}),
        ("write_file", {"file_path": "/memories/huge.md", "content": "word " * 20_000}),
        "Done.",
    )
    blocks = re.findall(
        r"^```python\n(.*?)^```", (ROOT / "docs/integrations.md").read_text(), re.M | re.S
    )
    names = {"model": model}
    *building, restoring = blocks
    exec("\n".join(building), names)
    with names["memory"] as memory:
        result = ask(names["agent"], "Note when we deploy.")
        assert "would be cut" in result["messages"][-2].text
        assert [entry.tool.name for entry in memory.thread("t1") if entry.tool] == [
            "write_file",
            "edit_file",
            "write_file",
        ]
        exec(restoring, names)
        history = names["store"].history(("files",), "/AGENTS.md")
        days = [version.value["content"].split()[-1] for version in history]
        assert days == ["Fridays.", "Mondays.", "Fridays."]
        ask(names["agent"], "When do we deploy?", {"configurable": {"thread_id": "t2"}})
        assert "Deploy on Fridays." in model.requests[-1][0]

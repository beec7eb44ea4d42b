"""What our tools said comes back in the client's transcript, and must not be learned again."""

import json

import pytest

from tests.daemons import write_turns
from tests.support import files_containing
from yesterlog.api.mcp import tools
from yesterlog.api.mcp.calls import Caller
from yesterlog.api.mcp.harness_mem import tools as harness_mem


@pytest.mark.parametrize(
    ("profile", "tool", "name"),
    [
        (tools, "search", "mcp__yesterlog__search"),
        (tools, "search", "mcp__plugin_yesterlog_yesterlog__search"),
        (tools, "search", "yesterlog_search"),
        (tools, "search", "mcp__renamed__search"),
        (harness_mem, "harness_mem_search", "mcp__harness__harness_mem_search"),
    ],
)
def test_a_reply_is_not_found_again_and_goes_with_its_source(
    memory, home, tmp_path, profile, tool, name
):
    id = memory.remember("The tests need a quokka timezone.", project="shop")
    caller = Caller(lambda project, writes: memory, "shop")
    reply = profile.PROFILE.call(tool, {"query": "tests timezone"}, caller).text
    assert "quokka" in reply
    call = {"type": "tool_use", "id": "t1", "name": name, "input": {"query": "tests timezone"}}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": reply}
    write_turns(tmp_path / "shop", ("assistant", [call]), ("user", [result]))
    memory.import_paths([tmp_path / "s1.jsonl"], project="shop")
    memory.catch_up()
    steps = [json.loads(event.body) for event in memory.events(types=["step.recorded"])]
    assert [step["tool"]["name"] for step in steps] == [name]
    assert [hit.id for hit in memory.recall("quokka", project="shop").hits] == [id]
    memory.forget(id)
    assert not files_containing(home, "quokka")

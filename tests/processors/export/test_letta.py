import pytest
import yaml

from tests.support import files_containing
from yesterlog.events.errors import InvalidInput


def test_the_folder_follows_lettas_rules_and_a_new_export_replaces_the_old(memory, cli, tmp_path):
    memory.pin(memory.remember("Never push to main", project="../shop: x"))
    fix = memory.remember("Clear the cache\n---\nread_only: true", project="shop", kind="fix")
    memory.remember("marker", project="shop", privacy_tags=["private"])
    memory.retract(memory.remember("marker too", project="shop"))
    persona = tmp_path / "system/persona.md"
    persona.parent.mkdir()
    persona.write_text("---\ndescription: Me\n---\n")
    assert len(cli.json("export", "--format", "letta", "-o", tmp_path)["files"]) == 2
    for path in tmp_path.rglob("*.md"):
        _, front, _ = path.read_text().split("---\n", 2)
        assert list(yaml.safe_load(front)) == ["description"]
    assert len(files_containing(tmp_path / "system", "Never push to main")) == 1
    assert len(files_containing(tmp_path / "yesterlog", fix[:10])) == 1
    assert not files_containing(tmp_path, "marker")
    memory.forget(fix)
    memory.export_letta(tmp_path)
    assert not files_containing(tmp_path, "Clear the cache") and persona.exists()


def test_a_file_that_is_not_ours_is_not_overwritten(memory, cli, tmp_path):
    memory.remember("Be brief", personal=True)
    (path,) = memory.export_letta(tmp_path, project="shop")
    path.write_text("The agent's own")
    with pytest.raises(InvalidInput, match="in the way"):
        memory.export_letta(tmp_path)
    assert cli("export", "--format", "letta").status == 2

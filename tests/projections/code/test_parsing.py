import pytest

from yesterlog.events.bodies.sessions import Tool
from yesterlog.projections.code.edit import Edit, fingerprint
from yesterlog.projections.code.parsing import edits_of

PATCH = "*** Begin Patch\n*** Update File: /r/a.py\n@@ def f():\n-x = 1\n+x = 2\n*** End Patch\n"
UNIFIED = "@@ -1 +1 @@\n-x = 1\n+x = 2\n"


def shell(command, **fields):
    return edits_of(Tool("Bash", {"command": command}, **fields))


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("Edit", {"file_path": "/r/a.py", "old_string": "x = 1", "new_string": "x = 2"}),
        ("edit", {"filePath": "/r/a.py", "oldString": "x = 1", "newString": "x = 2"}),
        ("StrReplace", {"path": "/r/a.py", "old_string": "x = 1", "new_string": "x = 2"}),
        ("edit", {"path": "/r/a.py", "old_str": "x = 1", "new_str": "x = 2"}),
        ("edit", {"path": "/r/a.py", "edits": [{"oldText": "x = 1", "newText": "x = 2"}]}),
        ("apply_patch", PATCH),
        ("apply_patch", {"patchText": PATCH.replace("\n", "\r\n")}),
        ("apply_patch", {"/r/a.py": {"type": "update", "unified_diff": UNIFIED}}),
        ("shell", {"command": ["apply_patch", PATCH]}),
        ("exec", 'await tools.apply_patch("' + PATCH.replace("\n", "\\n") + '")'),
        ("exec_command", {"cmd": f"apply_patch <<'EOF'\n{PATCH}EOF"}),
        ("Bash", {"command": f"cd /r && git apply <<EOF\n--- a/a.py\n+++ b/a.py\n{UNIFIED}EOF"}),
    ],
)
def test_every_form_of_an_edit_reads_alike(name, given):
    assert edits_of(Tool(name, given)) == [Edit("/r/a.py", "x = 1", "x = 2")]


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("Write", {"file_path": "/r/a b.py", "content": "x = 2"}),
        ("Write", {"path": "\\r\\a b.py", "contents": "x = 2"}),
        ("create", {"path": "/r/a b.py", "file_text": "x = 2"}),
        ("apply_patch", "*** Begin Patch\n*** Add File: /r/a b.py\n+x = 2\n*** End Patch"),
        ("apply_patch", {"/r/a b.py": {"type": "add", "content": "x = 2"}}),
        ("Bash", {"command": "mkdir -p /r && cat > '/r/a b.py' <<'EOF'\nx = 2\nEOF\nls"}),
        ("Bash", {"command": 'cd /r\ncat <<-END >"a b.py"\nx = 2\n\tEND'}),
        ("Bash", {"command": "cat <<EOF | tee /r/a\\ b.py > /dev/null\nx = 2\nEOF"}),
        ("Bash", {"command": "echo 'x = 2' > '/r/a b.py'"}),
    ],
)
def test_every_form_of_a_whole_file_reads_alike(name, given):
    assert edits_of(Tool(name, given)) == [Edit("/r/a b.py", new="x = 2", whole=True)]


def test_appending_moving_and_deleting():
    assert shell("cat >> a <<E\nrm b\nE\ngit mv a lib/ && rm -f c 2>/dev/null") == [
        Edit("./a", new="rm b"),
        Edit("./lib/a", moved_from="./a"),
        Edit("./c", whole=True),
    ]


def test_what_writes_no_known_text_is_no_edit():
    assert not shell("git commit -m \"$(cat <<'EOF'\nmv a > b\nEOF\n)\"")
    assert not shell("python - <<EOF > out.txt\nprint(1)\nEOF")
    assert not shell("cat > $FILE <<EOF\nx\nEOF\nrm *.pyc; echo 'it")
    assert not edits_of(Tool("TodoWrite", {"todos": [{"content": "x"}]}))
    assert not edits_of(Tool("Write", {"file_path": "a", "content": "x"}, failed=True))
    assert not edits_of(Tool("Edit", ["odd"]))


def test_a_script_that_failed_later_still_wrote_its_file():
    assert shell("cat > t.py <<E\nx\nE\npytest", exit_code=1, failed=True)


def test_the_steps_own_files_make_a_path_relative():
    tool = Tool("Write", {"file_path": "/w/tree/src/a.py", "content": "x"}, files=("src/a.py",))
    assert edits_of(tool)[0].path == "src/a.py"


def test_only_changed_lines_count_as_written_and_layout_is_no_change():
    edit = Edit("a", "f('a',b)\nold = 1", '    f("a", b);\r\nnew = 1')
    assert edit.fingerprints() == ([fingerprint("new = 1")], [fingerprint("old = 1")])
    assert Edit("a", "x\nold\ny", "x\nnew\ny").diff() == ["-old", "+new"]

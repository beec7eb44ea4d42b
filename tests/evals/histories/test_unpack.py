import json
import subprocess

import pytest

from evals.histories.catalog import Published
from evals.histories.history import History
from evals.histories.unpack import unpack


def commit(repository, branch, files):
    def git(*arguments):
        command = ["git", "-C", repository, "-c", "user.name=t", "-c", "user.email=t@example.com"]
        return subprocess.check_output([*command, *arguments], text=True).strip()

    repository.mkdir(exist_ok=True)
    git("init", "--quiet")
    git("switch", "--quiet", "--orphan", branch)
    for name, text in files.items():
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        (repository / name).write_text(text)
    git("add", ".")
    git("commit", "--quiet", "-m", branch)
    return git("rev-parse", "HEAD"), git


def snapshot(folder, session, *prompts):
    rows = (
        {"type": "user", "uuid": text, "sessionId": session, "timestamp": at, "message": text}
        for at, text in prompts
    )
    return {
        f"{folder}0/metadata.json": json.dumps({"session_id": f"2026-01-02-{session}"}),
        f"{folder}0/full.jsonl": "".join(json.dumps(row) + "\n" for row in rows),
    }


@pytest.mark.parametrize("layout", ["one branch", "a ref each"])
def test_each_session_is_its_largest_transcript(tmp_path, layout):
    first, second = ("2026-01-02T10:00:00Z", "Add a cart."), ("2026-01-02T11:00:00Z", "Test it.")
    checkpoints = {
        "aa/01": ("a-later", first, second),
        "bb/02": ("a-later", first),
        "cc/03": ("b-earlier", ("2026-01-01T09:00:00Z", "Start a shop.")),
    }
    clone, all_in_one = tmp_path / "clone", None
    code, git = commit(clone, "code", {"cart.py": "total = 0\n"})
    if layout == "one branch":
        files = {k: v for id, s in checkpoints.items() for k, v in snapshot(f"{id}/", *s).items()}
        all_in_one, _ = commit(clone, "checkpoints", files)
    else:
        for id, session in checkpoints.items():
            tip, _ = commit(clone, id, snapshot("", *session))
            git("update-ref", f"refs/entire/checkpoints/{id}", tip)

    assert unpack(Published("org/shop", code, all_in_one, True), clone, tmp_path / "shop") == 2

    history = History(tmp_path / "shop")
    assert [path.stem for path in history.transcripts] == ["b-earlier", "a-later"]
    assert history.checkpoints == {"aa01": ["a-later"], "bb02": ["a-later"], "cc03": ["b-earlier"]}
    assert (history.checkout / "cart.py").read_text() == "total = 0\n"
    with history.imported() as memory:
        assert memory.recall("test", project=history.checkout).hits[0].text == "Test it."

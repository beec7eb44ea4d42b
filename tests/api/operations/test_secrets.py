import json
import subprocess
import sys

from evals import redaction
from tests.support import files_containing
from yesterlog.api import Memory

WORD = "plum" + "tree"


def test_what_an_older_home_kept_is_listed_without_its_text_and_then_erased(tmp_path, monkeypatch):
    home = tmp_path / "old"
    with monkeypatch.context() as patch, Memory.open(home) as memory:
        patch.setattr("yesterlog.events.admission.redaction.redact", lambda text: text)
        texts = [f"mongosh -u app -p {WORD}", "mysql -p[REDACTED:password] shop"]
        ids = memory.record([{"role": "user", "text": text} for text in texts], project="shop")

    def secrets(*flags):
        command = [sys.executable, "-m", "yesterlog.api.cli", "secrets", "--json", *flags]
        done = subprocess.run(command, capture_output=True, text=True, input="", check=False)
        assert WORD not in done.stdout + done.stderr
        return json.loads(done.stdout)

    monkeypatch.setenv("YESTERLOG_HOME", str(home))
    assert [secret["id"] for secret in secrets("--forget")["secrets"]] == ids[:1]
    assert files_containing(home, WORD)
    assert secrets("--forget", "--yes")["erased"] == 1
    assert not files_containing(home, WORD)


def test_the_score_counts_misses_and_false_hits(tmp_path, capsys):
    lines = [(f"PGPASSWORD={WORD}", WORD), (WORD, WORD), (f"mysql -p{WORD}", None), ("ls", None)]
    file = tmp_path / "set.jsonl"
    file.write_text("\n".join(json.dumps({"text": t, "secret": s}) for t, s in lines))
    redaction.main([str(file)])
    assert "caught 1 of 2 secrets, changed 1 of 2" in capsys.readouterr().out

"""Installs as a user would: outside the checkout, with the newest versions allowed."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, git, step

pytestmark = pytest.mark.slow


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def test_a_wheel_and_a_git_url_each_install_and_run(tmp_path, monkeypatch):
    source = tmp_path / "source"
    git(ROOT, "clone", "-q", ".", source)
    run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, source)
    (wheel,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    bin = tmp_path / "venv" / "bin"
    monkeypatch.delenv("YESTERLOG_EMBEDDER")
    for requirement in (wheel, f"git+{source.as_uri()}"):
        run(bin / "pip", "install", "-q", "--no-compile", requirement)
        monkeypatch.setenv("YESTERLOG_HOME", str(tmp_path / "home"))
        run(bin / "yesterlog", "import", "-", input=json.dumps(step("The car would not start.")))
        answer = run(bin / "yesterlog", "recall", "automobile trouble", "--project=shop", "--json")
        assert json.loads(answer)["hits"][0]["text"] == "The car would not start."
        assert "proxy" in run(bin / "yesterlog", "demo")
        assert run(bin / "yesterlog-hook", input="") == ""
        (site,) = (tmp_path / "venv").glob("lib/*/site-packages")
        assert not {"api", "events", "evals", "tests"} & {path.name for path in site.iterdir()}
        assert (site / "yesterlog/api/viewer/static/index.html").exists()
        run(bin / "pip", "uninstall", "-qy", "yesterlog")
        shutil.rmtree(tmp_path / "home")

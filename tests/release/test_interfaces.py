"""The names, arguments and results of each release are still there."""

import importlib.util
import pkgutil
import re
import sys

import pytest

from tests.release import surface
from tests.release.support import ROOT, frozen
from yesterlog.api import Memory


def test_python(release, memory):
    assert surface.breaks(frozen(release, "python"), surface.python(memory)) == []


def test_commands(release):
    assert surface.breaks(frozen(release, "commands"), surface.commands()) == []


def test_routes_and_tools(release, user):
    with user.daemon() as url:
        assert surface.breaks(frozen(release, "routes"), surface.routes(user, url)) == []
        assert surface.breaks(frozen(release, "tools"), surface.tools(user)) == []


def test_import_paths(release, user):
    paths = frozen(release, "paths")
    for name in paths["imports"]:
        assert callable(pkgutil.resolve_name(name)), name
    for name in paths["programs"]:
        is_package = importlib.util.find_spec(name).submodule_search_locations is not None
        assert not is_package or importlib.util.find_spec(f"{name}.__main__"), name
    version = user.run([sys.executable, "-m", "yesterlog.api.cli", "--version"])
    assert version.startswith("yesterlog ")


def test_a_package_can_offer_a_projection(release, home, tmp_path, monkeypatch):
    group = frozen(release, "paths")["entry point group"]
    package = tmp_path / "mine-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (package / "entry_points.txt").write_text(
        f"[{group}]\nflaky = yesterlog.projections.examples.flaky:FlakyCommands\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    with Memory.open(home) as memory:
        assert "flaky" in memory.status().projections


def test_the_manual_still_names_each_variable(release):
    manual = "".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
    assert set(frozen(release, "paths")["variables"]) - set(re.findall(r"\w+", manual)) == set()


def test_variables_choose_the_home_and_the_embedder(home, monkeypatch):
    monkeypatch.setenv("YESTERLOG_EMBEDDER", "other")
    with Memory.open() as memory:
        assert (memory.home, memory.settings.embedder) == (home, "other")


@pytest.mark.parametrize(
    ("variable", "file"),
    [
        ("CLAUDE_CONFIG_DIR", "projects/shop/a.jsonl"),
        ("CODEX_HOME", "sessions/rollout-a.jsonl"),
        ("XDG_DATA_HOME", "opencode/opencode.db"),
    ],
)
def test_variables_say_where_history_is(variable, file, memory, tmp_path, monkeypatch):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).touch()
    monkeypatch.setenv(variable, str(tmp_path))
    assert [path for found in memory.find_history() for path in found.paths] == [tmp_path / file]


@pytest.mark.parametrize(
    ("changed", "compatible"),
    [
        (lambda a, b=1, *, c=2: None, True),
        (lambda a=0, b=1, c=2, *, d=3: None, True),
        (lambda a, b=1: None, False),
        (lambda x, b=1, *, c=2: None, False),
        (lambda a, c=2, b=1: None, False),
        (lambda a, *, b=1, c=2: None, False),
        (lambda a, /, b=1, *, c=2: None, False),
        (lambda a, b=5, *, c=2: None, False),
        (lambda a, b, *, c=2: None, False),
        (lambda a, b=1, *, c=2, d: None, False),
    ],
)
def test_only_compatible_growth_passes(changed, compatible):
    old = {"f": surface.parameters(lambda a, b=1, *, c=2: None)}
    assert (surface.breaks(old, {"f": surface.parameters(changed)}) == []) == compatible

"""`python -m tests.release.freeze NAME` freezes the installed code as the release NAME.

Run it in a clean checkout of that release. The tests find the new folder by themselves.
"""

import json
import os
import re
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.release import homes, surface
from tests.release.support import ALL_CLIENTS, BIN, FIXTURES, ROOT, User, frozen_path
from yesterlog.api import ItemChange, Memory

PATHS = {
    # Besides the `__all__` of each module in surface.MODULES.
    "imports": {
        "yesterlog.api.cli.main:main": "the installed `yesterlog` script",
        "yesterlog.api.hook.courier:hand_over": "the installed `yesterlog-hook` script",
        "yesterlog.projections.examples.flaky:FlakyCommands": "users' settings.toml",
        "yesterlog.projections:Event.read": "users' projections",
    },
    "programs": {
        "yesterlog.api.cli": "the scripts in deploy/",
        "yesterlog.api.server": "a `yesterlog mcp` that runs through an upgrade starts it",
        "deploy.kafka": "the manual",
        "evals": "the manual",
    },
    "entry point group": "yesterlog.projections",
}
VARIABLE = r"\b(?:(?:YESTERLOG|OTEL|XDG|CLAUDE|CODEX)_[A-Z_]*[A-Z]|TRACEPARENT)\b"
# A name, the home, and the options of `setup`.
SETUPS = (
    ("usual", ".yesterlog", []),
    ("other-home", "memory", ["--profile=harness-mem"]),
    ("http", ".yesterlog", ["--transport=http"]),
)
USERS_OWN = {
    ".claude/settings.json": '{"hooks": {"Stop": [{"hooks": [{"command": "say done"}]}]}}\n',
    ".codex/config.toml": '# Mine.\nmodel = "small"\n',
}
SETTINGS = """\
embedder = "none"
redact = true
projections = ["yesterlog.projections.examples.flaky:FlakyCommands"]
"""
POLICY = """\
main_branches = ["main"]
review_share = 0.5

[retention_days]
fix = 9000
"""


def freeze(release, scratch):
    folder = frozen_path(release, "")
    folder.mkdir(parents=True)  # a release is frozen once
    user = User(scratch / "user")
    os.environ.clear()
    os.environ.update(user.env)
    os.chdir(user.work)

    with Memory.open(scratch / "empty") as memory:
        internal = sys.modules[Memory.__module__].INTERNAL_METHODS
        save(folder / "python.json", surface.python(memory, internal))
    save(folder / "commands.json", surface.commands())
    with user.daemon() as url:
        save(folder / "routes.json", surface.routes(user, url))
        save(folder / "tools.json", surface.tools(user))
    manual = "".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
    save(folder / "paths.json", PATHS | {"variables": sorted({*re.findall(VARIABLE, manual)})})
    script = (BIN / "yesterlog-hook").read_text().partition("\n")[2]
    (folder / "yesterlog-hook").write_text(f"#!python\n{script}")
    for name, home, options in SETUPS:
        save(folder / f"setup-{name}.json", set_up(User(scratch / name, home), options))
    save(folder / "home.json", make_home(scratch / "archive", folder / "home.tar.xz"))


def set_up(user, options):
    placeholders = user.placeholders(*user.set_endpoint())
    user.write(USERS_OWN)
    user.cli("setup", *ALL_CLIENTS, *options)
    files = user.client_files() | {
        f"{user.home.name}/setup.json": (user.home / "setup.json").read_text()
    }
    for placeholder, value in placeholders.items():
        files = {name: text.replace(value, placeholder) for name, text in files.items()}
    profile = "harness-mem" if "--profile=harness-mem" in options else "default"
    return {"home": user.home.name, "profile": profile, "before": USERS_OWN, "files": files}


def make_home(folder, archive):
    home, transcripts = folder / "home", folder / "transcripts"
    shutil.copytree(FIXTURES / "sources", transcripts, ignore=shutil.ignore_patterns("*.md"))
    home.mkdir(mode=0o700)
    (home / "settings.toml").write_text(SETTINGS)
    (home / "dreaming.toml").write_text(POLICY)
    with Memory.open(home) as memory:
        memory.import_paths([transcripts])
        live_in(memory)
        expected = homes.contents(memory)
    names = sorted(str(path.relative_to(transcripts)) for path in transcripts.rglob("*.jsonl"))
    assert homes.move_bookmarks(home, names, transcripts, homes.RECORDED_AT) == len(names)
    with tarfile.open(archive, "w:xz") as tar:
        for path in (home, transcripts):
            tar.add(path, path.name, filter=without_owner)
    return {"bookmarked": names, **expected}


def without_owner(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def live_in(memory):
    project = homes.PROJECT

    def remember(text, **options):
        return memory.remember(text, project=project, **options)

    memory.extract()
    for text in ("The api port is 80.", "The api port is 8080.", "Lint first.", "Lint first!"):
        remember(text)
    remember("The rota is on the wiki.", privacy_tags=["private"])
    memory.remember("I prefer short answers.", personal=True)
    memory.pin(remember("Deploy on Tuesdays."))
    memory.retract(remember("The office has a piano."))
    memory.correct(remember("Invoices go out weekly."), "Invoices go out monthly.")
    memory.dream(project=project)
    memory.forget([remember("The door code is in the drawer.")])
    memory.record_delivery(memory.resume(project=project, session="next"), agent="codex")
    for key, value in (("todo", {"text": "Ship."}), ("old", {"text": "Gone."}), ("old", None)):
        memory.write_items([ItemChange(("notes",), key, value)], project=project)
    memory.catch_up()


def save(path, data):
    """One line for each argument or list: short, and a diff shows what changed."""

    def lines(table, show, indent):
        rows = (f"{indent}{json.dumps(key)}: {show(value)}" for key, value in table.items())
        return "{\n" + ",\n".join(rows) + f"\n{indent[:-1]}}}"

    def entry(value):
        is_table = value and isinstance(value, dict)
        return lines(value, json.dumps, "  ") if is_table else json.dumps(value)

    path.write_text(lines(data, entry, " ") + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        freeze(sys.argv[1], Path(scratch).resolve())

"""Each page of the viewer in Chromium: in a large home, against one a tenth of its size."""

import json
import os
import re
import shutil
import statistics
import subprocess
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import uvicorn
from playwright.sync_api import Browser, Page, sync_playwright

from evals.model import EvalError
from evals.speed.timing import Row
from evals.speed.workload import WORDS_ONLY, Workload
from yesterlog.api import Memory
from yesterlog.api.daemon.app import build_app
from yesterlog.api.http.listener import listen
from yesterlog.api.viewer.access import Access

_ROUNDS = 5
_TOKEN = "made-up-token"
_FILE = "notes.txt"
_SENTENCE = re.compile(r"[A-Z][^\n<.]{40,200}\.")
# Milliseconds from a change of address until the page is painted and nothing in it is `busy`.
_VISIT = """async ([place, busy]) => {
  const started = performance.now();
  location.hash = `#/${place}`;
  await new Promise((done) => addEventListener("hashchange", done, { once: true }));
  while (document.querySelector(busy)) await new Promise((done) => setTimeout(done, 2));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const problem = document.querySelector("main [role=alert]");
  if (problem) throw new Error(`${place}: ${problem.textContent}`);
  return performance.now() - started;
}"""


def pages(workload: Workload) -> Iterator[Row]:
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not program:
        raise EvalError("install Chromium, or name it in $CHROMIUM")
    sessions = workload.size // 200
    homes = [_home(workload, size) for size in (sessions, sessions // 10)]
    with ExitStack() as stack:
        memories = [stack.enter_context(Memory.open(h, settings=WORDS_ONLY)) for h in homes]
        chromium = stack.enter_context(sync_playwright()).chromium
        browser = chromium.launch(executable_path=program, args=["--disable-gpu"])
        tabs = [stack.enter_context(_tab(browser, memory)) for memory in memories]
        places = [_places(workload, memory) for memory in memories]
        for name in places[0]:
            busy = "main[aria-busy]" if name == "Overview, first part" else "[aria-busy]"
            times: list[list[float]] = [[], []]
            for _ in range(_ROUNDS):
                for taken, tab, place in zip(times, tabs, places, strict=True):
                    tab.evaluate(_VISIT, ["nowhere", "[aria-busy]"])
                    taken.append(tab.evaluate(_VISIT, [place[name], busy]))
                    tab.wait_for_function("() => !document.querySelector('[aria-busy]')")
            work = f"Viewer, {sessions:,} sessions against a tenth: {name}"
            yield Row(work, "ms", *map(statistics.median, times))


def _places(workload: Workload, memory: Memory) -> dict[str, str]:
    """The session is the longest of those that every home has."""
    project = _checkout(memory.home)
    shared = {steps[0]["session"] for steps in _sessions(workload, workload.size // 2000)}
    sessions = (s for s in memory.sessions(project=project, limit=None) if s.id in shared)
    session = max(sessions, key=lambda session: session.steps).id
    most_delivered = max(memory.track_records(project=project), key=lambda r: r.delivered)
    return {
        "Overview, first part": "search",
        "Overview, with habits": "search",
        "Search": "search?q=why does the test fail",
        "Review": "review",
        "Memories": "memories",
        "Memories, filtered": "memories?q=test&never=1",
        "The most delivered memory": f"memory?id={most_delivered.id}",
        "Sessions": "sessions",
        "A session's episodes": f"session?id={session}",
        "A session's steps": f"session?id={session}&view=steps",
        "A session's changes": f"session?id={session}&view=changes",
        "Files": "why",
        "A file, and why a line is there": f"file?path={_FILE}&line=20",
        "Backtest": "backtest",
        "Dreams": "dreams",
        "Conflicts": "conflicts",
        "Status": "status",
    }


@contextmanager
def _tab(browser: Browser, memory: Memory) -> Iterator[Page]:
    """Signed in to the daemon's app, which runs without its background jobs."""
    app = build_app(memory, _TOKEN)
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="off", ws="none"))
    with listen("127.0.0.1", 0) as listener, browser.new_context() as context:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            tab, ticket = context.new_page(), Access(memory.home, _TOKEN).new_ticket()
            tab.goto(f"http://127.0.0.1:{listener.getsockname()[1]}/#/sessions?ticket={ticket}")
            tab.wait_for_selector(".list")
            yield tab
        finally:
            server.should_exit = True
            thread.join()


def _checkout(home: Path) -> Path:
    return home.with_suffix(".checkout")


def _sessions(workload: Workload, count: int) -> Iterator[list[dict[str, Any]]]:
    grouped = groupby(workload.steps(2**62), key=lambda step: step["session"])
    return (list(steps) for _, steps in islice(grouped, count))


def _home(workload: Workload, sessions: int) -> Path:
    """Each session brings four memories and was told a pack; every fifth has a suggestion."""
    home = workload.stores / f"viewer-{sessions}"
    project, done = _checkout(home), home.with_suffix(".done")
    if done.exists():
        return home
    for folder in (home, project):
        shutil.rmtree(folder, ignore_errors=True)
    subprocess.run(["git", "init", "-q", project], check=True)
    said = (step["text"] for step in workload.real_steps if step["role"] != "tool")
    notes = list(dict.fromkeys(note for text in said for note in _SENTENCE.findall(text)))
    (project / _FILE).write_text(content := "\n".join(notes[:500]))
    write = {"name": "Write", "input": {"file_path": _FILE, "content": content}}
    with Memory.open(home, settings=WORDS_ONLY) as memory:
        memory.record(
            [{"role": "tool", "text": "", "tool": write, "session": "a"}], project=project
        )
        lessons = []
        for number, steps in enumerate(_sessions(workload, sessions)):
            ids = memory.record([step | {"project": None} for step in steps], project=project)
            first = steps[0]
            for note in notes[4 * number :][:4]:
                memory.remember(note, project=project, sources=ids[:1], at=first["at"])
            memory.record_delivery(memory.resume(project=project, session=first["session"]))
            evidence = [{"step": ids[0], "quote": first["text"][:60]}]
            lessons.append({"text": notes[-1 - number], "kind": "fact", "evidence": evidence})
        waiting = lessons[::5]
        while batch := memory.learn_batch(project=project).batch:
            memory.learn_reply(batch, json.dumps({"lessons": waiting}))
        memory.dream(project=project)
        memory.catch_up()
    done.touch()
    return home

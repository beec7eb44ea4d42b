"""The docs' links and paths lead somewhere, and the README's example runs."""

import re

import pytest

from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def links(page):
    """Each local link's file and anchor."""
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        name, _, anchor = target.partition("#")
        yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    broken = [
        f"{path.name}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_source_paths_that_a_page_names_exist(page):
    folders = "api|deploy|docs|evals|events|processors|projections|tests"
    named = re.findall(rf"`((?:{folders})/[\w./-]*)`", prose(page))
    in_source = [path for path in named if not path.endswith(".db")]  # a home has projections/ too
    assert [path for path in in_source if not (ROOT / path).exists()] == []


def test_the_pages_that_the_source_names_exist():
    folders = ("api", "deploy", "evals", "events", "processors", "projections")
    files = [
        file for top in folders for kind in ("py", "md") for file in ROOT.glob(f"{top}/**/*.{kind}")
    ]
    named = {page for file in files for page in re.findall(r"docs/[\w/-]+\.md", file.read_text())}
    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) <= {path for path, _ in links(PAGES[0])}


def test_the_readmes_example_runs(capsys):
    (example,) = re.findall(r"^```python\n(.*?)^```", PAGES[0].read_text(), re.M | re.S)
    exec(example, {})
    assert "the proxy breaks" in capsys.readouterr().out

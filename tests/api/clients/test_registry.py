"""Only a client's own module and reader know it by name."""

import ast
import re

from tests.support import ROOT
from yesterlog.api.clients.registry import CLIENTS
from yesterlog.events.sources.client_names import CLIENT_NAMES

TABLES = ("api/clients/registry.py", "events/sources/formats.py", "events/sources/client_names.py")
# The reader of rules files knows each client's file names, such as CLAUDE.md.
RULES_READER = "events/sources/markdown/"
# Wording and folder names that are looked for in any step, whichever client recorded it.
PATTERNS = (
    "events/bodies/outcomes.py",
    "events/repository/layout.py",
    "events/sources/authorship.py",
    "projections/episodic/requests.py",
)


def words_in_code(path):
    """Names and strings. Comments and docstrings may give a client as their reason."""
    nodes = list(ast.walk(ast.parse(path.read_text())))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        for field, value in ast.iter_fields(node):
            if isinstance(value, str) and node not in docstrings:
                is_variable = field in ("id", "arg", "attr")
                if not (is_variable and value == "cursor"):  # a database's
                    yield value


def files_naming(client):
    words = "|".join([client.name.split("-")[0], client.title])
    pattern = re.compile(rf"(?<![A-Za-z])(?i:{words})(?![a-z]|(?<=[A-Z])[A-Z])")
    folders = ("api", "events", "processors", "projections")
    paths = (path for folder in folders for path in (ROOT / folder).rglob("*.py"))
    return {
        str(path.relative_to(ROOT))
        for path in paths
        if pattern.search(path.read_text()) and any(map(pattern.search, words_in_code(path)))
    }


def test_the_list_of_names_matches_the_registry():
    assert tuple(client.name for client in CLIENTS) == CLIENT_NAMES


def test_no_other_source_file_names_a_client():
    for client in CLIENTS:
        module = client.name.replace("-", "_")
        own = (f"api/clients/{module}", f"events/sources/{module}")
        allowed = (*own, RULES_READER, *TABLES, *PATTERNS)
        found = files_naming(client)
        assert found >= set(TABLES)
        assert [path for path in found if not path.startswith(allowed)] == []

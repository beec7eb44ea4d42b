import pytest

from tests.processors.why.shop import CART, REASON
from tests.support import git


@pytest.fixture
def committed(shop, monkeypatch):
    shop.write_cart()
    (shop.folder / "logo.png").write_bytes(b"\x89PNG\0\1")
    monkeypatch.chdir(shop.folder)
    return shop.commit()


def test_a_line_as_people_type_it(shop, committed, cli, monkeypatch):
    monkeypatch.chdir("src")
    forms = ["cart.py:2", "src/cart.py:2:5", " ./cart.py#L2-L2", "..\\src\\cart.py:2:"]
    for target in [*forms, f"{shop.folder}/src/cart.py:2"]:
        (answer,) = cli.json("why", target)["answers"]
        assert (answer["lines"], answer["commit"]) == ([2], committed), target
    assert REASON in cli("why", "cart.py:1-3").out


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("../elsewhere.py:1", "outside the repository"),
        ("src/cart.py:4", "past the end: src/cart.py has 3"),
        ("src/cart.py:0", "count from 1"),
        ("src/cart.py:1-99999999", "at most 2,000 lines"),
        ("logo.png:1", "binary file"),
        ("deadbeef", "no commit starts with deadbeef"),
        ("src", "is a folder"),
        ("gone.py:1", "there is no file gone.py"),
        ("--output=made", "no file or commit"),
        (" ", "give PATH"),
    ],
)
def test_bad_input_names_its_cause(committed, cli, target, message):
    outcome = cli("why", "--", target)
    assert (outcome.status, outcome.out) == (1, "")
    assert message in outcome.err


def test_an_odd_name_is_neither_an_option_nor_a_pattern(shop):
    for number, name in enumerate(["--help", ':(top)é "*".py', "a.py:3"]):
        shop.write(f"s{number}", name, CART.replace("price", f"cost{number}"))
        commit = shop.commit()
        assert shop.why(f"{name}:2").answers[0].commit == commit
        assert shop.found(name) == shop.found(commit) == [(f"s{number}", "edit")]


def test_a_shallow_clone_says_so_and_lets_no_lines_vote(shop, committed, tmp_path):
    git(tmp_path, "clone", "-q", "--depth=1", shop.folder.as_uri(), "shallow")
    place = {"project": shop.memory.project_key(shop.folder), "checkout": tmp_path / "shallow"}
    found = shop.memory.why("src/cart.py:2", **place)
    assert [(each.session, each.commit) for each in found.answers] == [("s1", None)]
    assert "shallow clone" in found.notes[0]
    assert shop.memory.why("HEAD", **place).answers == []


def test_what_is_not_known_is_no_failure(shop, committed, cli):
    shop.put("notes.txt", "Typed by a person, with no agent.\n")
    assert cli.json("why", "notes.txt:1")["answers"] == []
    assert cli("why", "notes.txt").out.startswith("Not known")

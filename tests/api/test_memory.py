import ast
import inspect
import sys
import typing

from yesterlog import api
from yesterlog.api import Memory
from yesterlog.api.memory import INTERNAL_METHODS


def test_every_name_that_is_marked_public_or_internal_exists():
    assert [getattr(api, name).__name__ for name in api.__all__] == api.__all__
    assert INTERNAL_METHODS - set(dir(Memory)) == set()


def hints(definition):
    """With the names that its module imports only for the type checker."""
    module = sys.modules[definition.__module__]
    names = dict(vars(module))
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            exec(ast.unparse(node.body), names)
    return typing.get_type_hints(definition, names)


def test_every_type_that_a_public_method_returns_can_be_imported():
    methods = inspect.getmembers(Memory, inspect.isfunction)
    waiting = [hints(m)["return"] for n, m in methods if n[0] != "_" and n not in INTERNAL_METHODS]
    returned = set()
    while waiting:
        hint = waiting.pop()
        waiting += typing.get_args(hint)
        if (
            inspect.isclass(hint)
            and hint.__module__.startswith("yesterlog")
            and hint not in returned
        ):
            returned.add(hint)
            waiting += hints(hint).values()
    assert api.Hit in returned
    assert [one for one in returned if getattr(api, one.__name__, None) is not one] == []

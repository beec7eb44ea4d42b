"""Describes today's interfaces as plain data, and compares such descriptions.

A description maps a name to a list of what it offers, or to a table of the arguments it takes.
Results are named by the way to them, such as `recall.hits`, since their classes may move.
"""

import argparse
import ast
import dataclasses
import functools
import importlib
import inspect
import io
import json
import re
import sys
import typing
from contextlib import redirect_stdout, suppress
from unittest import mock

import msgspec

from tests.release.support import BIN, http
from yesterlog.api import Memory
from yesterlog.api.cli.main import main

PROFILES = ("default", "harness-mem")
MODULES = (
    "yesterlog.api",
    "yesterlog.api.integrations.langchain",
    "yesterlog.api.integrations.langgraph",
    "yesterlog.projections",
)


def breaks(old, new):
    """What a user of `old` would trip over in `new`. Optional additions are fine."""
    found = []
    for name, before in old.items():
        if name not in new:
            found.append(f"{name} is gone")
            continue
        found += [f"{name}: {member} is gone" for member in before if member not in new[name]]
        if isinstance(before, dict):
            for member, now in new[name].items():
                found += [f"{name}: {member} {why}" for why in _changes(before.get(member), now)]
    return found


def _changes(before, now):
    if now.get("required") and not (before or {}).get("required"):
        yield "is now required"
    if before is None:
        return
    for key in ("position", "default", "takes"):
        if key in before and now.get(key, "nothing") != before[key]:
            yield f"has changed its {key} from {before[key]!r} to {now.get(key, 'nothing')!r}"
    if now.get("unnamed") and not before.get("unnamed"):
        yield "can no longer be given by name"
    for key in ("choices", "types"):  # where none are listed, any will do
        if key in now and not (key in before and set(before[key]) <= set(now[key])):
            yield f"has narrowed its {key} to {now[key]}"


def python(memory, internal=()):
    found = {}
    for path in MODULES:
        module = importlib.import_module(path)
        found[path] = sorted(module.__all__)
        for name in module.__all__:
            if name != "Memory":
                found |= _exported(name, getattr(module, name))
    names = [name for name in dir(memory) if not name.startswith("_") and name not in internal]
    found["Memory"] = [*names, *(n for n in ("__enter__", "__exit__") if hasattr(Memory, n))]
    found["Memory()"] = parameters(Memory)
    for name in names:
        if callable(method := getattr(memory, name)):
            found[f"Memory.{name}()"] = parameters(method)
            found |= _fields(f"Memory.{name}", _hints(method).get("return"))
    found["dreaming.toml"] = {key: {"default": value} for key, value in _policy(memory).items()}
    return found


def _policy(memory):
    """The default policy has no public class, but a dream run records it."""
    for text in ("Lint first.", "Lint first!"):
        memory.remember(text, project="shop")
    memory.dream(project="shop")
    return json.loads(next(memory.events(types=["dream.completed"])).body)["policy"]


def _exported(name, value):
    if not inspect.isclass(value):
        return {f"{name}()": parameters(value)} if callable(value) else {}
    if issubclass(value, Exception):
        return {f"{name} is caught as": [base.__name__ for base in value.__mro__[:-2]]}
    if typing.Protocol in value.__bases__:
        # Users implement it, so a new member is a new requirement.
        return {name: {m: {"required": True} for m in dir(value) if not m.startswith("_")}}
    return _fields(name, value) | {f"{name}()": parameters(value)}


def parameters(function):
    table = {}
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        name, facts = parameter.name, {}
        if parameter.kind <= parameter.VAR_POSITIONAL:
            facts["position"] = position
        if parameter.kind == parameter.POSITIONAL_ONLY:
            facts["unnamed"] = True
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            name = "*" if parameter.kind == parameter.VAR_POSITIONAL else "**"
        elif parameter.default is parameter.empty:
            facts["required"] = True
        else:
            facts["default"] = _plain(parameter.default)
        table[name] = facts
    return table


def _plain(value):
    return json.loads(json.dumps(value, default=lambda v: "<callable>" if callable(v) else repr(v)))


def _fields(path, hint, above=()):
    found = {}
    for shape in _classes(hint):
        if shape in above:
            continue
        members = _members(shape)
        found[path] = sorted({*found.get(path, ()), *members})
        for name, inner in members.items():
            found |= _fields(f"{path}.{name}", inner, (*above, shape))
    return found


def _members(shape):
    """The public fields and properties that the product defines, with their types."""
    members = {}
    for base in filter(_is_ours, reversed(shape.__mro__)):
        for name, value in vars(base).items():
            if isinstance(value, property | functools.cached_property):
                getter = value.fget if isinstance(value, property) else value.func
                members[name] = _hints(getter).get("return")
    if issubclass(shape, msgspec.Struct | tuple | dict) or dataclasses.is_dataclass(shape):
        members |= _hints(shape)
    return {name: hint for name, hint in members.items() if not name.startswith("_")}


def _classes(hint):
    """The product's classes in a type such as `list[Hit] | None`."""
    inner = [shape for argument in typing.get_args(hint) for shape in _classes(argument)]
    outer = typing.get_origin(hint) or hint
    is_result = inspect.isclass(outer) and _is_ours(outer) and not issubclass(outer, Memory)
    return [outer, *inner] if is_result else inner


def _is_ours(shape):
    return shape.__module__.startswith("yesterlog.")


def _hints(thing):
    thing = inspect.unwrap(thing)
    return typing.get_type_hints(thing, localns=_typing_imports(thing.__module__))


@functools.cache
def _typing_imports(module):
    """What a module imports only for type checkers."""
    names = {"__package__": sys.modules[module].__package__}
    for node in ast.parse(inspect.getsource(sys.modules[module])).body:
        if isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
            exec(compile(ast.Module(node.body, []), module, "exec"), names)
    return names


def commands():
    with redirect_stdout(io.StringIO()) as overview:
        main(["--help"])
    found = {}
    for name in re.findall(r"^  ([a-z][\w-]*) ", overview.getvalue(), re.M):
        found |= _command("yesterlog", _parser_of(name))
    return found


def _parser_of(command):
    """Caught as `main` is about to use it, so that it does not matter what builds it."""
    stop = {"autospec": True, "side_effect": SystemExit}
    with (
        mock.patch.object(argparse.ArgumentParser, "parse_known_args", **stop) as parse,
        suppress(SystemExit),
    ):
        main([command])
    return parse.call_args.args[0]


def _command(path, parser):
    found, positionals = {path: {}}, 0
    for action in parser._actions:
        if action.nargs == argparse.PARSER:
            for name, child in action.choices.items():
                found |= _command(f"{path} {name}", child)
        elif action.dest != "help":
            takes = {None: "one", 0: "none"}.get(action.nargs, action.nargs)
            repeats = isinstance(action, argparse._AppendAction)
            facts = {"takes": f"{takes}, repeated" if repeats else takes}
            if action.required and action.nargs != "*":
                facts["required"] = True
            else:
                facts["default"] = _plain(action.default)
            if action.choices:
                facts["choices"] = list(action.choices)
            positionals += not action.option_strings
            for name in action.option_strings or [f"argument {positionals}"]:
                found[path][name] = facts
    return found


def routes(user, url):
    token = (user.home / "daemon/token").read_text().strip()
    document = http(f"{url}/openapi.json", {"Authorization": f"Bearer {token}"})
    found = {}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            name, query = f"{method.upper()} {path}", operation.get("parameters", ())
            schema = {
                "properties": {one["name"]: one["schema"] for one in query},
                "required": [one["name"] for one in query if one.get("required")],
            }
            if body := operation.get("requestBody"):
                schema = body["content"]["application/json"]["schema"]
            found |= _arguments(name, schema, document)
            answer = operation["responses"]["200"]["content"]["application/json"]["schema"]
            found |= _answer(f"{name} answer", answer, document)
    return found


def tools(user):
    found = {}
    for profile in PROFILES:
        for tool in user.mcp_tools([BIN / "yesterlog", "mcp", "--profile", profile]):
            schema = tool["inputSchema"]
            found |= _arguments(f"{profile} {tool['name']}", schema, schema)
    return found


def _arguments(path, schema, document):
    found = {path: {}}
    for shape in _objects(schema, document):
        for name, inner in shape["properties"].items():
            facts = {"required": True} if name in shape.get("required", ()) else {}
            if "default" in inner:
                facts["default"] = inner["default"]
            options = _options(inner, document)
            if all("type" in one for one in options):
                kinds = [one["type"] for one in options]
                facts["types"] = sorted(
                    {k for kind in kinds for k in ([kind] if isinstance(kind, str) else kind)}
                )
            if choices := [choice for one in options for choice in one.get("enum", ())]:
                facts["choices"] = choices
            found[path][name] = facts
            if _objects(inner, document):
                found |= _arguments(f"{path}.{name}", inner, document)
    return found


def _answer(path, schema, document, above=()):
    found = {}
    for shape in _objects(schema, document):
        if shape not in above:
            found[path] = sorted({*found.get(path, ()), *shape["properties"]})
            for name, inner in shape["properties"].items():
                found |= _answer(f"{path}.{name}", inner, document, (*above, shape))
    return found


def _options(schema, document):
    """The schemas that a value may follow, with references and unions resolved."""
    if reference := schema.get("$ref"):
        return _options(functools.reduce(dict.get, reference.split("/")[1:], document), document)
    if "anyOf" in schema:
        return [one for option in schema["anyOf"] for one in _options(option, document)]
    return [schema]


def _objects(schema, document):
    """The objects that a value may be, or hold as a list or a map."""
    found = []
    for one in _options(schema, document):
        if "properties" in one:
            found.append(one)
        elif isinstance(inner := one.get("items") or one.get("additionalProperties"), dict):
            found += _objects(inner, document)
    return found

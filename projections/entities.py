"""The things that a text or a tool call names: files, symbols, commands, errors and names."""

import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import islice
from typing import Any, Literal, NamedTuple

from yesterlog.events.bodies.sessions import Tool
from yesterlog.projections.error_lines import error_lines, error_signature

Kind = Literal["file", "symbol", "command", "error", "name"]

MAX_ENTITIES = 48
_MAX_PROSE = 8000
_MAX_COMMAND = 600


class Entity(NamedTuple):
    kind: Kind
    name: str


class Touch(IntEnum):
    """How closely an event is tied to an entity."""

    MENTIONED = 1
    USED = 2
    """A file was read, or a command was run."""
    CHANGED = 3
    """A file was edited, or an error happened."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_EXTENSIONS = _words(
    """py pyi pyx ipynb js jsx mjs cjs ts tsx vue svelte go rs java kt kts scala rb php c h cc cpp
    hpp cs swift dart lua ex exs erl hs ml clj zig jl sh bash zsh ps1 sql proto graphql tf html css
    scss less md mdx rst txt tex json jsonl yaml yml toml ini cfg conf xml csv lock mod sum gradle
    env log properties prisma nix cmake mk png svg pdf db"""
)
_BARE_FILES = _words(
    """Makefile Dockerfile Gemfile Rakefile Jenkinsfile Procfile Justfile LICENSE CODEOWNERS .env
    .gitignore .dockerignore .editorconfig .npmrc .bashrc .zshrc"""
)
_NOT_ENTITIES = _words("node.js next.js vue.js console.log process.env e.g i.e a.m p.m")
# Words that have a capital only because they start a sentence, or that name no one thing.
_COMMON = _words(
    """a about actually add added after again all also always am an and another any anything are as
    at awesome based be because been before being both but by can cannot check congrats cool could
    create current did do does doing don done each either even every everything excellent false
    finally first fix fixed for from get give glad go going good got great had has have having he
    hello her here hey hi his how however i if in instead is it its just keep last let lets like
    look looking looks love make many may maybe me more most much must my never new next nice no
    none not note nothing now of oh ok okay on once one only or other our out over own perfect
    please really remember right run same second see she should show since so some something
    sometimes sorry sounds still such summary sure take tell thank thanks that the their them then
    there these they this those though to today tomorrow too true try two until up update us use
    used using very wait was we well were what when where whether which while who whole whose why
    will with without would wow yeah yep yes yesterday yet you your
    monday tuesday wednesday thursday friday saturday sunday team service project"""
)
# "The payments team" names a thing as surely as "Payments" does.
_NAMED_THINGS = _words(
    """team squad group service server cluster database queue pipeline project repo repository
    library package module app gateway worker job bucket platform"""
)
_WRAPPERS = _words("sudo time env npx bunx exec nice timeout xargs do then")
_ROUTINE_COMMANDS = _words(
    "cd ls cat echo head tail grep rg find sed awk wc pwd sort nl true printf for if done fi export"
)
_RUNNERS = _words(
    """git npm pnpm yarn bun cargo go make just docker kubectl helm terraform pip uv poetry conda gh
    mvn gradle dotnet bundle rake rails apt brew alembic ruff aws gcloud systemctl"""
)
_PROGRAMS = _RUNNERS | _words(
    "pytest tox mypy jest vitest eslint tsc python python3 node curl psql"
)
_READING_COMMANDS = _words("cat head tail sed nl less bat")

_PUNCTUATION = str.maketrans(dict.fromkeys("\"'`()[]{}<>,;=*|!?#“”‘’—，。、：（）", " "))
_SYMBOL = re.compile(r"[A-Za-z_]\w*(?:(?:\.|::)[A-Za-z_]\w*)*")
_LABEL = re.compile(r"[a-z][a-z0-9]*(?:-[a-z0-9]+)+")
_LINE_SUFFIX = re.compile(r"(?<=\w)(?::\d|::).*")
_QUOTED = re.compile(r"`([^`\n]{2,120})`")
_DEFINITION = re.compile(r"(?:def|class|function|func|fn|struct|interface) (\w{3,})")
_PATCHED_FILE = re.compile(r"\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\n\\\"]+)")
_SHELL_SEPARATOR = re.compile(r"&&|\|\|?|[;\n]")
_REDIRECT = re.compile(r"(?:>|\btee(?: -a)?) *([\w./~-]+)")
_EDITING = re.compile(r"edit|write|patch|replace|create|insert|delete|move|rename", re.IGNORECASE)
_READING = re.compile(r"read|view|open|grep|glob|search|find|list|fetch|todo|^ls$", re.IGNORECASE)
_PATH_FIELDS = ("file_path", "filePath", "notebook_path", "target_file", "filename", "path")
_CODE_FIELDS = ("new_string", "newString", "new_str", "content", "file_text")


def mentions(text: str) -> list[Entity]:
    """What a prompt, a reply, a memory or a query names, without repeats."""
    if len(text) > _MAX_PROSE:
        text = f"{text[: _MAX_PROSE // 2]}\n{text[-_MAX_PROSE // 2 :]}"
    found = _errors(text) if ":" in text or "\n" in text else []
    if "`" in text:
        for quoted in islice(_QUOTED.findall(text), MAX_ENTITIES):
            words = quoted.split()
            if words and words[0] in _PROGRAMS:
                found += _command(words)
            elif quoted.isidentifier() and quoted.casefold() not in _COMMON:
                found.append(Entity("symbol", quoted))
    found += _named(text)
    return list(dict.fromkeys(found))[:MAX_ENTITIES]


def touched_by(tool: Tool, output: str) -> dict[Entity, Touch]:
    """What a tool call worked on. Of its output only the errors count: the rest is bulk."""
    fields = tool.input if isinstance(tool.input, dict) else {"command": tool.input}
    command = _command_text(fields)
    # Editors with one tool for everything put the action in `command`.
    action = command if command.isidentifier() and "path" in fields else tool.name
    reads = bool(_READING.search(action))
    edits = not reads and bool(_EDITING.search(action))
    touches: dict[Entity, Touch] = {}
    if not (tool.ok and (reads or edits)):
        touches |= dict.fromkeys(_errors(output), Touch.CHANGED)
    if command and not edits and action == tool.name:
        for entity, touch in _shell_touches(command[:_MAX_COMMAND]):
            touches[entity] = max(touch, touches.get(entity, touch))
    patched = _PATCHED_FILE.findall(f"{command}\n{fields.get('patchText', '')}")
    paths = [*tool.files, *patched, *(fields.get(name) for name in _PATH_FIELDS)]
    touch = Touch.CHANGED if (edits or patched) and tool.ok else Touch.USED
    for path in paths:
        if isinstance(path, str) and (name := _normal_path(path)):
            touches[Entity("file", name)] = max(touch, touches.get(Entity("file", name), touch))
    if edits:
        for name in _CODE_FIELDS:
            if isinstance(code := fields.get(name), str):
                for symbol in _DEFINITION.findall(code, 0, _MAX_PROSE)[:8]:
                    touches[Entity("symbol", symbol)] = touch
    return dict(islice(touches.items(), MAX_ENTITIES))


def _errors(text: str) -> list[Entity]:
    return [Entity("error", error_signature(line)) for line in error_lines(text)]


def _named(text: str) -> Iterator[Entity]:
    previous = ""
    for word in text.translate(_PUNCTUATION).split():
        word = word.rstrip(".:")
        if not (word.isalpha() and word.islower()):
            yield from _entities_of_word(word)
        elif word in _NAMED_THINGS and previous.isalpha() and previous.casefold() not in _COMMON:
            yield Entity("name", previous.casefold())
        previous = word


def _entities_of_word(word: str) -> tuple[Entity, ...]:
    if not 2 < len(word) < 260 or word.casefold() in _NOT_ENTITIES or "://" in word:
        return ()
    if path := _file_name(word):
        return (Entity("file", path),)
    if word.isalnum() and (word.istitle() or word.isupper()):
        name = word.casefold()
        return () if name in _COMMON or word[0].isdigit() else (Entity("name", name),)
    if _SYMBOL.fullmatch(word):
        parts = word.replace("::", ".").split(".")
        distinctive = (part for part in parts if "_" in part or not part[1:].islower())
        return tuple(Entity("symbol", part) for part in distinctive if len(part) > 3)
    return (Entity("name", word.casefold()),) if _LABEL.fullmatch(word.casefold()) else ()


def _file_name(word: str) -> str | None:
    if ":" in word:
        word = _LINE_SUFFIX.sub("", word)
    name = word.replace("\\", "/").rpartition("/")[2]
    stem, _, extension = name.rpartition(".")
    if name in _BARE_FILES or (stem and extension in _EXTENSIONS):
        return _normal_path(word.removeprefix("@"))
    return None


def _normal_path(path: str) -> str:
    """Forward slashes and no dots for folders; an absolute path keeps its first slash."""
    path = path.strip().replace("\\", "/")
    parts = [part for part in path.split("/") if part not in ("", ".", "..", "~")]
    absolute = path.startswith(("/", "~/")) or path[1:3] == ":/"
    return "/" * (absolute and bool(parts)) + "/".join(parts)


def _command_text(fields: dict[str, Any]) -> str:
    command = fields.get("command") or fields.get("cmd") or fields.get("input")
    if isinstance(command, list):
        words = [str(word) for word in command]
        return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else " ".join(words)
    return command if isinstance(command, str) else ""


def _shell_touches(script: str) -> Iterator[tuple[Entity, Touch]]:
    if "<<" in script or ' -c "\n' in script:
        script = script.partition("\n")[0]  # The other lines are a document, not commands.
    for line in _SHELL_SEPARATOR.split(script):
        words = line.replace('"', " ").replace("'", " ").split()
        while words and (words[0] in _WRAPPERS or "=" in words[0] or words[0].isdigit()):
            del words[0]
        if not words:
            continue
        yield from ((entity, Touch.USED) for entity in _command(words))
        if words[0] in ("rm", "mv", "touch") or (words[0] == "sed" and "-i" in words):
            touch = Touch.CHANGED
        else:
            touch = Touch.USED if words[0] in _READING_COMMANDS else Touch.MENTIONED
        written = _REDIRECT.findall(line) if ">" in line or words[0] == "tee" else []
        for word in (*words, *written):
            if not word.startswith((">", "-")) and "://" not in word and (path := _file_name(word)):
                yield Entity("file", path), Touch.CHANGED if word in written else touch


def _command(words: list[str]) -> list[Entity]:
    """The program with its subcommand: `pytest`, `git rebase`, `npm run build`."""
    program = words[0].rpartition("/")[2]
    if program.startswith("python") and words[1:2] == ["-m"] and words[2:]:
        return _command(words[2:])
    if program in ("uv", "poetry") and words[1:2] == ["run"] and words[2:]:
        return _command(words[2:])
    if program in _ROUTINE_COMMANDS or not program.replace("-", "").isalnum():
        return []
    if program in _RUNNERS:
        length = 3 if words[1:2] in (["run"], ["compose"]) else 2
        program = " ".join([program, *(word for word in words[1:length] if word[0].isalpha())])
    return [Entity("command", program)]

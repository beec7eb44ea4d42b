"""The things that a text or a tool call names: files, symbols, commands, errors and names."""

import re
from enum import IntEnum
from functools import lru_cache
from itertools import islice, pairwise
from typing import Any, Literal, NamedTuple

from yesterlog.events.bodies.sessions import Tool
from yesterlog.projections.error_lines import error_lines, error_signature

Kind = Literal["file", "symbol", "command", "error", "name"]

MAX_ENTITIES = 48
_MAX_PROSE = 8000
_MAX_CODE = 2000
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
_NAMED_THINGS = frozenset(
    b"""team squad group service server cluster database queue pipeline project repo repository
    library package module app gateway worker job bucket platform""".split()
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
_CHANGING_COMMANDS = _words("rm mv touch tee")
_READING_COMMANDS = _words("cat head tail sed nl less bat")

_SEPARATORS = b"\"'`()[]{}<>,;=*|!?#"
_AS_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))
_WIDE_SEPARATOR = re.compile("[“”‘’—，。、：（）？！\u3040-\u30ff\u4e00-\u9fff]+")
_SYMBOL = re.compile(r"[A-Za-z_]\w*(?:(?:\.|::)[A-Za-z_]\w*)*")
_LABEL = re.compile(r"[a-z][a-z0-9]*(?:-[a-z0-9]+)+")
_LINE_SUFFIX = re.compile(r"(?<=\w)(?::\d|::).*")
_QUOTED = re.compile(r"`([^`\n]{2,120})`")
_ERROR_MARK = re.compile(r": (?<=rror: |tion: |atal: |anic: |...\]: )")
_ERROR_IN_QUOTES = re.compile(r"([`\"])(.{8,300}?)\1")
_ERROR_INLINE = re.compile(
    r"\b(?:[A-Z]\w{0,60}(?:Error|Exception)|Error|fatal|panic|error\[\w+\]): .+"
)
_DEFINITION = re.compile(r"(?:def|class|function|func|fn|struct|interface) (\w{3,})")
_PATCHED_FILE = re.compile(r"\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\n\\\"]+)")
_SHELL_SEPARATOR = re.compile(r"&&|\|\|?|[;\n]")
_EDITING = re.compile(r"edit|write|patch|replace|create|insert|delete|move|rename", re.IGNORECASE)
_READING = re.compile(r"read|view|open|grep|glob|search|find|list|fetch|todo|^ls$", re.IGNORECASE)
_PATH_FIELDS = ("file_path", "filePath", "notebook_path", "target_file", "filename", "path")
_CODE_FIELDS = ("new_string", "newString", "new_str", "content", "file_text")


def mentions(text: str) -> list[Entity]:
    """What a prompt, a reply, a memory or a query names, without repeats."""
    if len(text) > _MAX_PROSE:
        text = f"{text[: _MAX_PROSE // 2]}\n{text[-_MAX_PROSE // 2 :]}"
    found = _errors_in_prose(text) if ":" in text or "\n" in text else []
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
    action = _action(command if command.isidentifier() and "path" in fields else tool.name)
    found: list[tuple[Entity, Touch]] = []
    if action == "run" or not tool.ok:
        found += [(error, Touch.CHANGED) for error in _errors(output)]
    touch = Touch.CHANGED if action == "edit" and tool.ok else Touch.USED
    paths = tool.files or [fields[name] for name in _PATH_FIELDS if name in fields]
    found += [(_file(path), touch) for path in paths if isinstance(path, str) and path.strip("./ ")]
    if (
        action != "read"
        and not tool.files
        and "*** " in (patch := command or str(fields.get("patchText")))
    ):
        patched = Touch.CHANGED if tool.ok else Touch.USED
        found += [(_file(path), patched) for path in _PATCHED_FILE.findall(patch)]
    if action == "run" and command:
        found += _shell_touches(command[:_MAX_COMMAND])
    elif action == "edit":
        found += [(Entity("symbol", name), touch) for name in _definitions(fields)]
    touches: dict[Entity, Touch] = {}
    for entity, touch in found[:MAX_ENTITIES]:
        if touch > touches.get(entity, 0):
            touches[entity] = touch
    return touches


@lru_cache(maxsize=256)
def _action(tool_name: str) -> Literal["read", "edit", "run"]:
    return "read" if _READING.search(tool_name) else "edit" if _EDITING.search(tool_name) else "run"


def _definitions(fields: dict[str, Any]) -> list[str]:
    code = next((fields[name] for name in _CODE_FIELDS if name in fields), None)
    return _DEFINITION.findall(code, 0, _MAX_CODE)[:8] if isinstance(code, str) else []


@lru_cache(maxsize=4096)
def _file(path: str) -> Entity:
    return Entity("file", _normal_path(path))


def _errors(text: str) -> list[Entity]:
    return [Entity("error", error_signature(line)) for line in error_lines(text)]


def _errors_in_prose(text: str) -> list[Entity]:
    """People also quote an error in mid-sentence, where no tool would print it."""
    if (found := _errors(text)) or not _ERROR_MARK.search(text):
        return found
    quoted = [match[2] for match in _ERROR_IN_QUOTES.finditer(text)]
    inline = [line.rstrip("?").removesuffix(" before") for line in _ERROR_INLINE.findall(text)]
    return _errors("\n".join(quoted)) or _errors("\n".join(inline))


def _named(text: str) -> list[Entity]:
    # Bytes and sets keep the work on each word out of the interpreter: this runs on every step.
    words = text.encode(errors="replace").translate(_AS_SPACES).replace(b". ", b" ").split()
    distinct = dict.fromkeys(words)
    marked = [word for word in distinct if not (word.isalpha() and word.islower())]
    found = [entity for word in marked for entity in _entities_of_token(word)]
    if words:
        words[-1] = words[-1].rstrip(b".")
    if not _NAMED_THINGS.isdisjoint(words):
        names = (name.lower() for name, thing in pairwise(words) if thing in _NAMED_THINGS)
        found += [
            Entity("name", name.decode())
            for name in names
            if name.isalpha() and name.decode() not in _COMMON
        ]
    return found


@lru_cache(maxsize=16384)
def _entities_of_token(token: bytes) -> tuple[Entity, ...]:
    words = _WIDE_SEPARATOR.split(token.decode())
    return tuple(entity for word in words for entity in _entities_of_word(word.rstrip(".:")))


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


def _shell_touches(script: str) -> list[tuple[Entity, Touch]]:
    if "<<" in script or ' -c "' in script or " -c '" in script:
        script = script.partition("\n")[0]  # The other lines are a document, not commands.
    return [touch for line in _SHELL_SEPARATOR.split(script) for touch in _command_touches(line)]


@lru_cache(maxsize=4096)
def _command_touches(line: str) -> tuple[tuple[Entity, Touch], ...]:
    words = line.replace('"', " ").replace("'", " ").replace(">", " > ").split()
    while words and (words[0] in _WRAPPERS or "=" in words[0] or words[0].isdigit()):
        del words[0]
    if not words:
        return ()
    if words[0] in _CHANGING_COMMANDS or (words[0] == "sed" and " -i" in line):
        touch = Touch.CHANGED
    else:
        touch = Touch.USED if words[0] in _READING_COMMANDS else Touch.MENTIONED
    files = [
        (entity, Touch.CHANGED if previous == ">" else touch)
        for previous, word in pairwise(["", *words])
        for entity in _entities_of_token(word.encode(errors="replace"))
        if entity.kind == "file"
    ]
    return (*[(entity, Touch.USED) for entity in _command(words)], *files)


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

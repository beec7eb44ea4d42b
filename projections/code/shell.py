"""What a command plainly did to files: here-documents, `echo >`, `mv`, `rm`, `git restore`."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator
from itertools import takewhile

from yesterlog.projections.code.edit import Edit
from yesterlog.projections.code.patches import patch_edits

_MAY_WRITE = re.compile(r"<<|\b(?:echo|printf|mv|rm|git checkout|git restore) ")
_HERE = re.compile(r"(?<!<)<<-?[ \t]*\\?(['\"]?)([\w.-]+)\1")
_HERE_WORD = "<<HERE"
_WORD = re.compile(r"""(?:[^\s'"\\;&|<>]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")++|<<HERE|[;&|<>]++""")
_SEPARATORS = frozenset({";", "&&", "||", "&"})
_PATCHERS = frozenset({"apply_patch", "applypatch", "apply", "patch"})
_FILE = re.compile(r"\.[a-z]{1,5}$")
_NOT_LITERAL = re.compile(r"[$*?`{]|^/dev/|^-|^$")


def shell_edits(script: str) -> Iterator[Edit]:
    """A relative path starts with `./`, as the folder that the shell was in is not known."""
    if not _MAY_WRITE.search(script):
        return
    folder = ""
    for words, document in _commands(script):
        if words[0] == "cd" and len(words) > 1:
            folder = "" if "$" in words[1] else posixpath.join(folder, words[1])
        for edit in _edits(words, document):
            if not _NOT_LITERAL.search(edit.path):
                source = edit.moved_from and _within(folder, edit.moved_from)
                yield edit._replace(path=_within(folder, edit.path), moved_from=source)


def _commands(script: str) -> Iterator[tuple[list[str], str | None]]:
    """Each pipeline's words, and its here-document."""
    lines = iter(script.replace("\r\n", "\n").split("\n"))
    for line in lines:
        document = None
        if here := _HERE.search(line):
            body = []
            for inner in lines:
                if inner.strip() == here[2]:
                    break
                body.append(inner)
            document = "\n".join(body)
            line = f"{line[: here.start()]} {_HERE_WORD} {line[here.end() :]}"
        words: list[str] = []
        for word in (*_WORD.findall(line), ";"):
            if word not in _SEPARATORS:
                words.append(_unquoted(word))
            elif words:
                own = document if _HERE_WORD in words else None
                yield [word for word in words if word != _HERE_WORD] or [""], own
                words = []


def _edits(words: list[str], document: str | None) -> Iterator[Edit]:
    program, *arguments = words[1:] if words[0] == "git" and len(words) > 1 else words
    operands = [word for word in arguments if not word.startswith("-")]
    if document is not None and not _PATCHERS.isdisjoint(words):
        yield from patch_edits(document)
    elif document is not None and program in ("cat", "tee"):
        yield from _redirected(words, document)
    elif program in ("echo", "printf") and len(operands) > 2 and operands[1] in (">", ">>", "|"):
        yield from _redirected(words, operands[0].replace("\\n", "\n"))
    elif program == "mv" and len(operands) == 2:
        source, target = operands
        name = posixpath.basename(source) if target.endswith("/") else ""
        yield Edit(target + name, moved_from=source)
    elif program == "rm" and "--cached" not in words:
        yield from (Edit(path, whole=True) for path in _paths(operands))
    elif program == "restore" and "--staged" not in words:
        yield from (Edit(path, restores=True) for path in _paths(operands))
    elif program == "checkout" and ("--" in words or arguments == operands):
        # Without `--`, only a name with an extension is plainly no branch.
        named = words[words.index("--") + 1 :] if "--" in words else filter(_FILE.search, operands)
        yield from (Edit(path, restores=True) for path in _paths(named))


def _paths(operands: Iterable[str]) -> Iterator[str]:
    return takewhile(lambda word: not word.isdecimal() and word[:1] not in "<>|", operands)


def _redirected(words: list[str], text: str) -> Iterator[Edit]:
    if "|" in words and "tee" not in words:  # some program stands between the text and the file
        return
    for before, word, target in zip(["", *words], words, words[1:], strict=False):
        if word in (">", ">>") and before != "2":
            yield Edit(target, new=text, whole=word == ">")
        elif word == "tee" and not target.startswith("-"):
            yield Edit(target, new=text, whole=True)
        elif before == "tee" and word in ("-a", "--append"):
            yield Edit(target, new=text)


def _unquoted(word: str) -> str:
    return "".join(shlex.split(word)) if "'" in word or '"' in word or "\\" in word else word


def _within(folder: str, path: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, path))
    return path if path.startswith(("/", "~")) else f"./{path}"

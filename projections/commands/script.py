"""A shell script as the programs that it starts."""

import posixpath
import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

_CHARS_READ = 4000
_HERE_DOCUMENT = re.compile(r"(?<!<)<<-?[ \t]*\\?(['\"]?)(\w+)\1(.*+)(?s:.*?)(?:\n[ \t]*\2\b|\Z)")
_TOKEN = re.compile(
    r"""\#.* | (?:\d?>>?|&>|<+)\ ?(?:&[\d-]|[^\s;&|()]*) | \\\n
    | ((?:[^\s'"\\;&|<>()$]++|\$\([^()]*+\)|\$|\\.|'[^']*+'|"(?:[^"\\]++|\\[\s\S])*+")++
    | &&|\|\||[;&|\n])""",
    re.VERBOSE,
)
_SEPARATORS = frozenset({"&&", "||", ";", "&", "|", "\n"})
_LAUNCHER = re.compile(
    r"""(?:(?:[A-Z_][A-Z0-9_]*=\S*|(?:/usr/bin/)?env|sudo|time|timeout\ \d+\w?|corepack|npx(?:\ -y)?
    |bunx|uvx|(?:uv|poetry|pipenv|pdm)\ run|(?:bundle|pnpm|npm|yarn)\ exec
    |(?:(?:mise|fnm|aws-vault)\ (?:exec|x)|(?:doppler|op|infisical|dotenvx)\ run)(?:\ \S+)*?\ --
    |(?:\S*/)?python[\d.]*\ -m)\ )*""",
    re.VERBOSE,
)
_KEYWORDS = frozenset({"do", "then", "else", "if", "{", "!"})
_TAKES_A_VALUE = frozenset(
    {"-C", "-c", "-F", "--filter", "--cwd", "--dir", "--prefix", "--workspace", "-f"}
    | {"-project", "-workspace", "-scheme", "-configuration", "-destination", "-sdk"}
)
# How many of the words after each program name what it is to do.
_DEPTH = {"gh": 2, "docker": 2} | dict.fromkeys(
    "git npm pnpm yarn bun deno node cargo go make just task turbo nx uv poetry pip pip3 dotnet"  # noqa: SIM905
    " mvn mvnw gradle gradlew swift xcodebuild xcodegen mix rake rails bundle composer ruff biome"
    " prisma brew apt apt-get kubectl terraform wrangler mise flutter dart".split(),
    1,
)
_PRINTS = re.compile(
    r"""(?:ls|cat|bat|head|tail|less|[ef]?grep|rg|find|fd|sed|awk|jq|wc|echo|printf|which|command
    |type|pwd|test|\[+|diff|nl|stat|tree|file|sort|cut|tr|tee|xargs|du|ps|pgrep|lsof|curl|tar|unzip
    |rm|rmdir|mkdir|cp|mv|touch|kill|pkill|sleep|wait|true|export|set|source|\.|for|while|done|fi|\}
    |journalctl|git\ (?:status|diff|log|show|grep|blame|rev-parse|ls-files|stash)
    |gh\ (?:api.*|\w+\ (?:view|diff|list|checks|watch))|\w+(?:\ compose)?\ logs.*)""",
    re.VERBOSE,
)


class Call(NamedTuple):
    """The first program of a pipeline."""

    launcher: str
    """Variables and wrappers in front of it, such as `TZ=UTC uv run`."""
    words: tuple[str, ...]
    """As typed, quotes included, without redirections."""
    task: str
    """The program and its subcommand or script: `git push`, `pnpm lint`, `pytest`."""
    folder: str
    """Where the script's own `cd` took it. Empty if there was none."""
    status_hidden: bool
    """The script's exit status may be another program's."""

    @property
    def text(self) -> str:
        return " ".join((self.launcher, *self.words)).strip()

    @property
    def only_prints(self) -> bool:
        """It shows or moves files and logs, so an error in its output is someone else's."""
        return bool(_PRINTS.fullmatch(self.task))


@lru_cache(maxsize=256)
def calls_of(script: str) -> tuple[Call, ...]:
    """In order, without `cd`."""
    if "<<" in script:
        script = _HERE_DOCUMENT.sub(r"\3", script)
    tokens = list(filter(None, _TOKEN.findall(script[:_CHARS_READ].strip())))
    last_break = max((i for i, t in enumerate(tokens) if t in ("||", ";", "&", "\n")), default=-1)
    calls: list[Call] = []
    words: list[str] = []
    folder, piped_into = "", False
    for index, token in enumerate((*tokens, "&&")):
        if token not in _SEPARATORS:
            if words or token not in _KEYWORDS:
                words.append(token)
            continue
        if words[:1] == ["cd"]:
            folder = posixpath.join(folder, words[-1].strip("'\"") if words[1:] else "~")
        elif words and not piped_into:
            calls.append(_call(words, folder, token == "|" or index <= last_break))
        words, piped_into = [], token == "|" or (piped_into and not words)
    return tuple(calls)


def _call(words: list[str], folder: str, status_hidden: bool) -> Call:
    launcher = _LAUNCHER.match(" ".join(words))[0].split()  # type: ignore[index]
    own = words[len(launcher) :] or words
    program = own[0].rpartition("/")[2]
    names = [program]
    if depth := _DEPTH.get(program):
        names += [
            word
            for before, word in pairwise(own)
            if word[0] not in "-+'\"" and before not in _TAKES_A_VALUE
        ]
        # `npm run test` is `npm test`.
        if names[1:2] == ["run"] and program in ("npm", "pnpm", "yarn", "bun", "turbo", "mise"):
            del names[1]
        del names[depth + 1 :]
    elif program.startswith("python") and own[1:]:
        names = [own[1].rpartition("/")[2] if own[1][0] != "-" else "python"]
    return Call(" ".join(launcher), tuple(own), " ".join(names), folder, status_hidden)

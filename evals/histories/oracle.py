"""Puts questions to a capable model that sees nothing but the question."""

import argparse
import json
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from evals.model import EvalError, opaque


class Unanswered(EvalError):
    """The run goes on from here once the reply is in place."""


class Oracle:
    """Keeps each prompt and reply in a folder, so a run resumes, and is paid for once."""

    def __init__(self, folder: Path, command: str | None) -> None:
        self._folder = folder
        self._command = command
        folder.mkdir(parents=True, exist_ok=True)

    def ask(self, subject: str, prompt: str) -> str:
        question = self._folder / f"{subject}-{opaque(prompt)[:8]}.prompt"
        reply = question.with_suffix(".reply")
        question.write_text(prompt)
        if not reply.exists() and self._command:
            with tempfile.TemporaryDirectory() as empty:
                words = shlex.split(self._command)
                reply.write_text(subprocess.check_output(words, input=prompt, text=True, cwd=empty))
        if not reply.exists():
            raise Unanswered(f"have a model answer {question} in {reply.name}, and run this again")
        return reply.read_text()

    def ask_json(self, subject: str, prompt: str) -> Any:
        reply = self.ask(subject, prompt)
        return json.loads(reply[reply.index("{") : reply.rindex("}") + 1])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", help="histories (default: the held-out ones)")
    parser.add_argument(
        "--folder", type=Path, default=Path("results/histories"), help="for replies"
    )
    parser.add_argument(
        "--with",
        dest="command",
        help="a command that reads a prompt and prints a reply; without one, prompts are left in"
        " the folder for you to have answered",
    )

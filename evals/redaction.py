"""Scores redaction on JSON Lines of {"text", "secret"}; the secret of a harmless line is null."""

import argparse
import runpy
from pathlib import Path

import msgspec

from evals.model import EvalError
from yesterlog.events.admission.redaction import redact

_TELLING_CHARS = 8


class Line(msgspec.Struct):
    text: str
    secret: str | None = None


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m evals redaction", description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--baseline", help="a release's redaction.py, to score beside these rules")
    parser.add_argument("--errors", action="store_true", help="print the lines that went wrong")
    args = parser.parse_args(argv)
    try:
        lines = msgspec.json.Decoder(Line).decode_lines(args.file.read_text("utf-8-sig"))
        rules = {"now": redact}
        if args.baseline:
            rules["baseline"] = runpy.run_path(args.baseline)["redact"]
    except (OSError, ValueError, msgspec.MsgspecError) as error:
        raise EvalError(str(error)) from error
    if any(line.secret and line.secret not in line.text for line in lines):
        raise EvalError("a line's secret is not in its text")
    secrets = sum(bool(line.secret) for line in lines)
    for name, rule in rules.items():
        missed = [line for line in lines if line.secret and _shows(line, rule(line.text))]
        mangled = [line for line in lines if not line.secret and rule(line.text) != line.text]
        print(
            f"{name}: caught {secrets - len(missed)} of {secrets} secrets,"
            f" changed {len(mangled)} of {len(lines) - secrets} harmless lines"
        )
        for line in missed + mangled if args.errors else []:
            print(f"  {'missed' if line.secret else 'changed'}: {rule(line.text)!r}")


def _shows(line: Line, redacted: str) -> bool:
    """A secret is caught only if no stretch of it is left."""
    secret = line.secret or ""
    rest, size = line.text.replace(secret, "\0"), min(len(secret), _TELLING_CHARS)
    stretches = (secret[at : at + size] for at in range(len(secret) - size + 1))
    return redacted == line.text or any(s in redacted and s not in rest for s in stretches)

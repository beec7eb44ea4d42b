"""The baseline of an import: parse Claude Code's transcripts and insert their text into FTS5."""

import json
import sys
from pathlib import Path
from typing import Any

import apsw


def text_of(content: Any) -> str:
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(map(text_of, content))
    if "input" in content:
        return json.dumps(content["input"])
    return text_of(content.get("text") or content.get("content") or "")


def main(database: str, folder: str) -> None:
    with apsw.Connection(database) as db:
        db.execute("CREATE VIRTUAL TABLE steps USING fts5(text, tokenize='porter')")
        for path in Path(folder).rglob("*.jsonl"):
            with path.open("rb") as lines:
                for line in lines:
                    try:
                        content = json.loads(line)["message"]["content"]
                    except (ValueError, KeyError):
                        continue
                    db.execute("INSERT INTO steps VALUES(?)", (text_of(content),))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Output that was too large for a transcript, and that the client keeps in a file beside it."""

import os
from pathlib import Path, PureWindowsPath

_MOST_BYTES = 2**20


def side_file(folder: Path, named: str) -> str | None:
    """The text of the file of that name in the client's folder; of a huge one, its two ends.

    Only the name counts: the folder may have been moved, and a transcript can name any path.
    """
    try:
        path = folder.parent.resolve() / folder.name / PureWindowsPath(named).name
        if path.resolve() != path or not path.is_file():
            return None
        with path.open("rb") as file:
            data = file.read(_MOST_BYTES)
            if (left := os.fstat(file.fileno()).st_size - len(data)) > _MOST_BYTES:
                file.seek(-_MOST_BYTES, os.SEEK_END)
                data += b"\n"
            data += file.read(_MOST_BYTES) if left else b""
    except (OSError, ValueError, RuntimeError):
        return None
    return data.decode(errors="replace")

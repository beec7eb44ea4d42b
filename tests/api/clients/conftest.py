import os
import shutil

import pytest


@pytest.fixture(autouse=True)
def bare_path(tmp_path, monkeypatch):
    """A folder that is the whole PATH, so that no client of this machine is found."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("env", "git", "node"):
        if program := shutil.which(name):
            os.symlink(program, folder / name)
    monkeypatch.setenv("PATH", str(folder))
    return folder

"""Installs Yesterlog as users get it. An editable install starts more slowly."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

_ROOT = Path(__file__).parents[2]
_SOURCES = ("api", "events", "processors", "projections", "pyproject.toml", "README.md", "LICENSE")


def install_wheel(scratch: Path) -> Path:
    """The programs' folder of a new environment, which borrows this one's libraries.

    The wheel itself is left in `source/dist`.
    """
    source = scratch / "source"
    source.mkdir()
    for name in _SOURCES:
        (shutil.copytree if (_ROOT / name).is_dir() else shutil.copy)(_ROOT / name, source / name)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    venv.create(scratch / "venv", with_pip=True, symlinks=True)
    programs = scratch / "venv" / "bin"
    for arguments in (
        ["install", "--no-deps", "--no-index", *(source / "dist").glob("*.whl")],
        ["uninstall", "--yes", "setuptools"],  # its start-up hook would slow the bare interpreter
    ):
        subprocess.run([programs / "pip", *arguments], check=True, capture_output=True)
    (libraries,) = (scratch / "venv" / "lib").glob("*/site-packages")
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return programs

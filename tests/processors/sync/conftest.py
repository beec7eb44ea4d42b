import shutil
from contextlib import ExitStack

import pytest

from yesterlog.api import Memory


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "carried"


@pytest.fixture
def machine(tmp_path):
    """Opens a home by its name, perhaps as a copy of another, which it closes first."""
    with ExitStack() as stack:

        def open_home(name, copy_of=None, **options):
            if copy_of:
                copy_of.close()
                shutil.copytree(copy_of.home, tmp_path / name)
            return stack.enter_context(Memory.open(tmp_path / name, **options))

        yield open_home


@pytest.fixture
def laptop(machine):
    return machine("laptop")


@pytest.fixture
def desktop(machine):
    return machine("desktop")

"""Runs the tests of the real clients in a network namespace that has nothing but loopback."""

import os
import sys

from tests.clients import network
from yesterlog.api.settings import Settings

INSIDE = "--inside"

if INSIDE in sys.argv:
    network.bring_up_loopback()
    arguments = [argument for argument in sys.argv[1:] if argument != INSIDE]
    os.execv(sys.executable, [sys.executable, "-m", "pytest", "-m", "clients", *arguments])
else:
    from yesterlog.projections.vector.embedder import Embedder

    Embedder(Settings().embedder, download=True)  # while there is a network
    user = ["--map-root-user"] if os.geteuid() else []
    itself = [sys.executable, "-m", "tests.clients", INSIDE, *sys.argv[1:]]
    os.execvp("unshare", ["unshare", "--net", *user, *itself])

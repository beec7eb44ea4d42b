"""Event ids. An id that comes from the source makes appending again a no-op."""

import hashlib
import os


def derived_id(*parts: str) -> str:
    """The same parts give the same id on every machine and in every release."""
    framed = "".join([f"{len(part)}:{part}" for part in parts])
    return hashlib.sha256(framed.encode("utf-8", "surrogatepass")).hexdigest()[:32]


def random_id() -> str:
    return os.urandom(16).hex()

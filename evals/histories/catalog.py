"""The public histories, pinned. Each has the MIT licence; none is copied into this project."""

from typing import NamedTuple


class Published(NamedTuple):
    repository: str
    """Its name on GitHub."""
    code: str
    checkpoints: str | None
    """The commit that holds all checkpoints; None where each has a ref of its own."""
    held_out: bool
    """Figures are reported on these, so nothing is tuned on them."""

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]


PUBLISHED = (
    Published(
        "melagiri/code-insights",
        "4177d3c496a4a517ff72aa2f4a813dd69865371c",
        "8b4d841370d1ddfb63f4f7dda1e29253956e784c",
        held_out=False,
    ),
    Published(
        "jdsingh122918/forge",
        "d5925854508428b74074f8c62a24ba103775697b",
        "72e1404cba47d6ce4f633c56bc3adc91d55a637e",
        held_out=False,
    ),
    Published(
        "pc035860/cee",
        "f60f8223bd6de67baa6cd23c51c5a9956d8307bc",
        "b4eecbd307cede72593b3247337c4c7ce6958deb",
        held_out=False,
    ),
    Published(
        "obsessiondb/chkit",
        "2eaaa5ac54c3f76e6d97dc255f302bb4732421ef",
        "8ae9093f4c23a92cc74a774bef7166e96a67a238",
        held_out=True,
    ),
    Published(
        "FSM1/cipher-box",
        "e007f15bd57679fface1ec63fccfe083b5d7814e",
        "e227f1183b594fa6bd5dbe58c75272434067e89b",
        held_out=True,
    ),
    Published("chikachow/cyspbot", "235d5a473cca0acd5532a8d4a0d104d85cca8e3f", None, held_out=True),
)

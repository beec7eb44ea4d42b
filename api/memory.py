"""The one facade. The command line, HTTP and MCP are thin layers over it."""

from yesterlog.api.operations.compare import Comparing
from yesterlog.api.operations.delivery import Delivering
from yesterlog.api.operations.diagnosing import Diagnosing
from yesterlog.api.operations.dreams import Dreaming
from yesterlog.api.operations.events import Reading
from yesterlog.api.operations.export import Exporting
from yesterlog.api.operations.imports import Importing
from yesterlog.api.operations.items import Storing
from yesterlog.api.operations.lineage import Lineage
from yesterlog.api.operations.pages import Paging
from yesterlog.api.operations.record import Recording
from yesterlog.api.operations.salvage import Salvaging
from yesterlog.api.operations.share import Sharing
from yesterlog.api.operations.team import Teaming


class Memory(
    Sharing,
    Diagnosing,
    Storing,
    Teaming,
    Salvaging,
    Comparing,
    Exporting,
    Lineage,
    Delivering,
    Paging,
    Dreaming,
    Importing,
    Recording,
    Reading,
):
    """A user's memory: `with Memory.open() as memory: ...`.

    Its bases are the parts that no other part builds on.
    """


# These serve the daemon, the hooks and the commands, and may change. All others stay compatible.
INTERNAL_METHODS = frozenset(
    {"capture", "extraction_status", "finish_erasures", "index", "keep_relaying"}
    | {"keep_sharing", "missing_for_vectors", "model_status", "warm_up"}
)

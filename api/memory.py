"""The one facade. The command line, HTTP and MCP are thin layers over it."""

from yesterlog.api.facade.comparing import Comparing
from yesterlog.api.facade.delivering import Delivering
from yesterlog.api.facade.diagnosing import Diagnosing
from yesterlog.api.facade.dreaming import Dreaming
from yesterlog.api.facade.exporting import Exporting
from yesterlog.api.facade.importing import Importing
from yesterlog.api.facade.lineage import Lineage
from yesterlog.api.facade.paging import Paging
from yesterlog.api.facade.reading import Reading
from yesterlog.api.facade.recording import Recording
from yesterlog.api.facade.salvaging import Salvaging
from yesterlog.api.facade.sharing import Sharing
from yesterlog.api.facade.storing import Storing
from yesterlog.api.facade.teaming import Teaming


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

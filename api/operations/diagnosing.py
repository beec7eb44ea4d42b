"""What `doctor` needs to know beyond `status`."""

from yesterlog.api.home import Core, guarded


class Diagnosing(Core):
    @guarded
    def missing_for_vectors(self) -> str | None:
        """One line on why search by meaning cannot work, or None. Downloads nothing."""
        return self._vectors.missing

"""What the user chose for a home. It is kept beside the events, so copying them leaves it out."""

import msgspec

from yesterlog.api.home import Home
from yesterlog.events.repository.projects import ProjectRef
from yesterlog.processors.sharing.checkouts import load_checkouts


class Choices(msgspec.Struct, frozen=True):
    switched_off: list[str]
    teams: list[str]
    """The projects that are shared over Kafka."""
    shared_folders: list[str]


def choices(home: Home, *, project: ProjectRef = None) -> Choices:
    """Where hooks are off, and what is shared; of all projects by default."""
    from yesterlog.processors.relay.membership import load_memberships

    scope = None if project is None else home.projects.scope(project)

    def counts(key: str) -> bool:
        return scope is None or key in scope

    return Choices(
        [
            key
            for key, state in home.log.states("switch:").items()
            if state == b"off" and counts(key)
        ],
        [member.project for member in load_memberships(home.log) if counts(member.project)],
        [c.path for c in load_checkouts(home.log).values() if c.is_active and counts(c.project)],
    )

"""Sharing a project with a team over Kafka."""

from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec

from yesterlog.api.home import Home
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.repository.projects import ProjectRef

if TYPE_CHECKING:
    from yesterlog.events.kafka.connection import Connection
    from yesterlog.events.kafka.topic import Topic
    from yesterlog.processors.relay.membership import Membership, Round, TeamStatus

_MAX_NAME_CHARS = 100


def team_init(
    home: Home, connection: "Connection", *, partitions: int = 6, compaction_hours: float = 24
) -> "Topic":
    """Create the team's topic, or check the one that exists. It needs doing once per team."""
    from yesterlog.events.kafka.topic import create_topic

    return create_topic(connection, partitions, compaction_hours)


def team_join(
    home: Home,
    connection: "Connection",
    *,
    member: str,
    project: ProjectRef = None,
    steps: bool = False,
    shared_as: str | None = None,
) -> "Round":
    """Share a project's memories, past and future, and with `steps` its sessions too.

    `shared_as` is the team's name for the project, where members' own keys differ.
    Joining again changes the options.
    """
    from yesterlog.processors.relay.checkpoints import RelayCheckpoints
    from yesterlog.processors.relay.membership import Membership

    member = home.recorder.admission.clean_text(member).strip()
    if not 0 < len(member) <= _MAX_NAME_CHARS:
        raise InvalidInput(f"a member's name has 1 to {_MAX_NAME_CHARS} characters")
    own_key = home.projects.claim(project)
    key = _team_key(home, own_key, shared_as)
    membership = Membership(project=key, member=member, steps=steps, connection=connection)
    with home.relays.connect(membership) as relay:
        with home.log.transaction():
            home.projects.link(key, own_key)
            _set_membership(home, key, membership)
            RelayCheckpoints(home.log, key).update(ticked_at=0)  # so that the team is told at once
        home.extraction.extract()
        return relay.sync()


def team_leave(home: Home, *, project: ProjectRef = None) -> "TeamStatus":
    """Stop sharing, after a last round if Kafka answers. The team keeps what it has."""
    (membership, *_) = _joined(home, home.projects.scope(project))
    _set_membership(home, membership.project, None)
    with suppress(ConnectionError), home.relays.connect(membership) as relay:
        relay.sync()
        relay.announce(left=True)
    return _team_status(home, membership, ask_broker=False)


def team_sync(home: Home, *, project: ProjectRef = None) -> list["Round"]:
    """One round of receiving and sending, for all joined projects unless given one."""
    from yesterlog.events.kafka.connection import StreamError

    memberships = _joined(home, None if project is None else home.projects.scope(project))
    home.extraction.extract()
    rounds, problems = [], []
    for membership in memberships:
        try:
            with home.relays.connect(membership) as relay:
                rounds.append(relay.sync())
        except StreamError as error:
            problems.append(f"{membership.project}: {error}")
    if problems:
        raise StreamError("; ".join(problems))
    return rounds


def team_status(home: Home, *, project: ProjectRef = None) -> list["TeamStatus"]:
    """Lag and members, for all joined projects unless given one."""
    scope = None if project is None else home.projects.scope(project)
    return [_team_status(home, membership) for membership in _memberships(home, scope)]


def keep_relaying(home: Home) -> None:
    """Keep joined projects in step in the background, until `close`.

    Call it every few seconds: it notices new memberships, and raises while a relay is failing.
    """
    if _memberships(home):
        home.relays.keep_running()


def _memberships(home: Home, scope: frozenset[str] | None = None) -> list["Membership"]:
    from yesterlog.processors.relay.membership import load_memberships

    return [m for m in load_memberships(home.log) if scope is None or m.project in scope]


def _joined(home: Home, scope: frozenset[str] | None) -> list["Membership"]:
    if memberships := _memberships(home, scope):
        return memberships
    which = "no project is" if scope is None else "this project is not"
    raise NotFound(f"{which} shared with a team; `yesterlog team join` shares one")


def _set_membership(home: Home, key: str, membership: "Membership | None") -> None:
    from yesterlog.processors.relay.membership import save_memberships

    with home.log.transaction():
        keys = home.projects.linked({key})
        others = [m for m in _memberships(home) if m.project not in keys]
        save_memberships(home.log, [*others, membership] if membership else others)
        for name in keys:  # the recorder's default author
            home.log.set_state(f"author:{name}", membership.member.encode() if membership else b"")


def _team_key(home: Home, own_key: str, shared_as: str | None) -> str:
    if shared_as is not None:
        return home.projects.key(shared_as)
    if joined := _memberships(home, home.projects.linked({own_key})):
        return joined[0].project
    if own_key.startswith("/"):
        raise InvalidInput(
            f"{own_key} is known only by its path, which teammates do not share;"
            " name it for the team with --as NAME"
        )
    return own_key


def _team_status(home: Home, membership: "Membership", ask_broker: bool = True) -> "TeamStatus":
    from yesterlog.processors.relay.checkpoints import RelayCheckpoints
    from yesterlog.processors.relay.inbox import Inbox
    from yesterlog.processors.relay.membership import TeamStatus
    from yesterlog.processors.relay.outbox import Outbox
    from yesterlog.processors.relay.relay import records_behind

    behind = problem = None
    try:
        behind = records_behind(home.recorder, membership) if ask_broker else None
    except ConnectionError as error:
        problem = str(error)
    checkpoint = RelayCheckpoints(home.log, membership.project).get()
    return TeamStatus(
        **msgspec.structs.asdict(membership),
        to_send=Outbox(home.recorder, membership.project, steps=membership.steps).waiting(),
        to_receive=behind,
        problem=problem,
        members=Inbox(home.recorder, membership.project).members(),
        set_aside=checkpoint.refused,
        refusals=checkpoint.refusals,
    )

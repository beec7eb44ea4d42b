"""Sharing a project with a team over Kafka."""

from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec

from yesterlog.api.home import guarded
from yesterlog.api.operations.erasure import Erasing
from yesterlog.events.bodies.maintenance import ProjectLinked
from yesterlog.events.errors import InvalidInput, NotFound
from yesterlog.events.ids import derived_id
from yesterlog.events.model import Draft
from yesterlog.events.repository.projects import ProjectRef

if TYPE_CHECKING:
    from yesterlog.events.kafka.connection import Connection
    from yesterlog.events.kafka.topic import Topic
    from yesterlog.processors.relay.membership import Membership, Round, TeamStatus
    from yesterlog.processors.relay.relay import Relay
    from yesterlog.processors.relay.threads import RelayThread

_MAX_NAME_CHARS = 100


class Teaming(Erasing):
    def team_init(
        self, connection: "Connection", *, partitions: int = 6, compaction_hours: float = 24
    ) -> "Topic":
        """Create the team's topic, or check the one that exists. It needs doing once per team."""
        from yesterlog.events.kafka.topic import create_topic

        return create_topic(connection, partitions, compaction_hours)

    @guarded
    def team_join(
        self,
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
        from yesterlog.processors.relay.bookmarks import Bookmarks
        from yesterlog.processors.relay.membership import Membership

        member = self._recorder.admission.clean_text(member).strip()
        if not 0 < len(member) <= _MAX_NAME_CHARS:
            raise InvalidInput(f"a member's name has 1 to {_MAX_NAME_CHARS} characters")
        own_key = self._projects.claim(project)
        key = self._team_key(own_key, shared_as)
        membership = Membership(project=key, member=member, steps=steps, connection=connection)
        with self._relay(membership) as relay:
            with self._log.transaction():
                if key not in self._projects.linked({own_key}):
                    self._recorder.append([self._team_link(key, own_key)])
                self._set_membership(key, membership)
                Bookmarks(self._log, key).update(ticked_at=0)  # so that the team is told at once
            self.extract()
            return relay.sync()

    @guarded
    def team_leave(self, *, project: ProjectRef = None) -> "TeamStatus":
        """Stop sharing, after a last round if Kafka answers. The team keeps what it has."""
        (membership, *_) = self._joined(self._projects.scope(project))
        self._set_membership(membership.project, None)
        with suppress(ConnectionError), self._relay(membership) as relay:
            relay.sync()
            relay.announce(left=True)
        return self._team_status(membership, ask_broker=False)

    @guarded
    def team_sync(self, *, project: ProjectRef = None) -> list["Round"]:
        """One round of receiving and sending, for all joined projects unless given one."""
        from yesterlog.events.kafka.connection import StreamError

        memberships = self._joined(None if project is None else self._projects.scope(project))
        self.extract()
        rounds, problems = [], []
        for membership in memberships:
            try:
                with self._relay(membership) as relay:
                    rounds.append(relay.sync())
            except StreamError as error:
                problems.append(f"{membership.project}: {error}")
        if problems:
            raise StreamError("; ".join(problems))
        return rounds

    @guarded
    def team_status(self, *, project: ProjectRef = None) -> list["TeamStatus"]:
        """Lag and members, for all joined projects unless given one."""
        scope = None if project is None else self._projects.scope(project)
        return [self._team_status(membership) for membership in self._memberships(scope)]

    def keep_relaying(self) -> None:
        """Keep joined projects in step in the background, until `close`.

        Call it every few seconds: it notices new memberships, and raises while a relay is failing.
        """
        memberships = self._memberships()
        if not memberships:
            return
        from yesterlog.events.kafka.connection import StreamError
        from yesterlog.processors.relay.threads import RelayThread

        with self._wiring:
            threads = self._relay_threads
            for membership in [m for m, thread in threads.items() if not thread.is_alive()]:
                del threads[membership]
            for membership in set(memberships) - set(threads):
                threads[membership] = RelayThread(membership, self._relay, self._memberships)
                threads[membership].start()
            problems = [
                f"{m.project}: {threads[m].problem}" for m in memberships if threads[m].problem
            ]
        if problems:
            raise StreamError("; ".join(problems))

    def close(self) -> None:
        threads = list(self._relay_threads.values())
        for thread in threads:
            thread.stop()
        for thread in threads:
            thread.join()
        super().close()

    @cached_property
    def _relay_threads(self) -> dict["Membership", "RelayThread"]:
        return {}

    def _relay(self, membership: "Membership") -> "Relay":
        from yesterlog.processors.relay.relay import Relay

        return Relay(self._recorder, membership, self.finish_erasures)

    def _memberships(self, scope: frozenset[str] | None = None) -> list["Membership"]:
        from yesterlog.processors.relay.membership import load_memberships

        return [m for m in load_memberships(self._log) if scope is None or m.project in scope]

    def _joined(self, scope: frozenset[str] | None) -> list["Membership"]:
        if memberships := self._memberships(scope):
            return memberships
        which = "no project is" if scope is None else "this project is not"
        raise NotFound(f"{which} shared with a team; `yesterlog team join` shares one")

    def _set_membership(self, key: str, membership: "Membership | None") -> None:
        from yesterlog.processors.relay.membership import save_memberships

        with self._log.transaction():
            keys = self._projects.linked({key})
            others = [m for m in self._memberships() if m.project not in keys]
            save_memberships(self._log, [*others, membership] if membership else others)
            for name in keys:  # the recorder's default author
                self._log.set_state(
                    f"author:{name}", membership.member.encode() if membership else b""
                )

    def _team_key(self, own_key: str, shared_as: str | None) -> str:
        if shared_as is not None:
            return self._projects.key(shared_as)
        if joined := self._memberships(self._projects.linked({own_key})):
            return joined[0].project
        if own_key.startswith("/"):
            raise InvalidInput(
                f"{own_key} is known only by its path, which teammates do not share;"
                " name it for the team with --as NAME"
            )
        return own_key

    def _team_link(self, key: str, earlier: str) -> Draft:
        return Draft(
            id=derived_id(ProjectLinked.TYPE, key, earlier),
            body=ProjectLinked(earlier),
            project=key,
            origin="user",
            at=self._clock(),
        )

    def _team_status(self, membership: "Membership", ask_broker: bool = True) -> "TeamStatus":
        from yesterlog.processors.relay.bookmarks import Bookmarks
        from yesterlog.processors.relay.inbox import Inbox
        from yesterlog.processors.relay.membership import TeamStatus
        from yesterlog.processors.relay.outbox import Outbox
        from yesterlog.processors.relay.relay import records_behind

        behind = problem = None
        try:
            behind = records_behind(self._recorder, membership) if ask_broker else None
        except ConnectionError as error:
            problem = str(error)
        bookmark = Bookmarks(self._log, membership.project).get()
        return TeamStatus(
            **msgspec.structs.asdict(membership),
            to_send=Outbox(self._recorder, membership.project, steps=membership.steps).waiting(),
            to_receive=behind,
            problem=problem,
            members=Inbox(self._recorder, membership.project).members(),
            set_aside=bookmark.refused,
            refusals=bookmark.refusals,
        )

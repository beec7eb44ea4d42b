"""Reads the request that the hook program sends to the daemon."""

import json

from yesterlog.api.clients.common.hooks import Hook, is_path
from yesterlog.api.clients.registry import sender_of
from yesterlog.events.errors import InvalidInput


def read_request(request: bytes) -> Hook:
    """The hook behind `hook SENT DEADLINE`, a line feed, and a payload."""
    header, _, data = request.partition(b"\n")
    try:
        sent, deadline = map(float, header.split()[1:3])
        # Not msgspec: JavaScript clients cut text between surrogates, which it refuses.
        payload = json.loads(data.decode("utf-8-sig", "replace"), strict=False)
    except (ValueError, RecursionError) as error:
        raise InvalidInput("a hook's payload is not JSON") from error
    if not isinstance(payload, dict):
        raise InvalidInput("a hook's payload is not an object")
    client = sender_of(payload)
    protocol, event = client.hooks, client.hooks.event(payload)
    session, folder = protocol.session(payload), protocol.folder(payload)
    if not (isinstance(event, str) and isinstance(session, str) and session and is_path(folder)):
        raise InvalidInput("a hook's payload lacks its event, its session or its folder")
    return Hook(
        client=client.name,
        protocol=protocol,
        event=event,
        session=session.encode(errors="replace").decode(),
        folder=str(folder),
        sent=sent,
        deadline=deadline,
        payload=payload,
    )

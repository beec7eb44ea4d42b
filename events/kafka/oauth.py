"""Gets an access token by OAuth's client credentials grant (RFC 6749, section 4.4)."""

import base64
import time
from http.client import HTTPException
from urllib.parse import quote_plus, urlencode
from urllib.request import Request, urlopen

import msgspec

from yesterlog.events.kafka.errors import StreamError

_SECONDS_FOR_A_REPLY = 10
_MAX_REPLY_BYTES = 2**20
# Each client opens several connections, and each asks for a token.
_tokens: dict[tuple[str | None, ...], tuple[str, float]] = {}


class _Grant(msgspec.Struct):
    access_token: str
    expires_in: float = 60


def access_token(url: str, client: str, secret: str, scope: str | None) -> str:
    key = (url, client, secret, scope)
    token, renew_at = _tokens.get(key, ("", 0))
    if time.time() >= renew_at:
        grant = _ask(url, client, secret, scope)
        token = grant.access_token
        _tokens[key] = token, time.time() + grant.expires_in / 2
    return token


def _ask(url: str, client: str, secret: str, scope: str | None) -> _Grant:
    form = {"grant_type": "client_credentials"} | ({"scope": scope} if scope else {})
    login = base64.b64encode(f"{quote_plus(client)}:{quote_plus(secret)}".encode()).decode()
    request = Request(url, urlencode(form).encode())
    request.add_unredirected_header("Authorization", f"Basic {login}")
    try:
        with urlopen(request, timeout=_SECONDS_FOR_A_REPLY) as reply:
            return msgspec.json.decode(reply.read(_MAX_REPLY_BYTES), type=_Grant, strict=False)
    except (OSError, HTTPException, ValueError, msgspec.DecodeError) as error:
        raise StreamError(f"{url} gave no token for the client {client}: {error}") from error

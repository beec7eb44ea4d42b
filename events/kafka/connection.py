"""How to reach the team's brokers. It says where a password is kept, and never holds one."""

import os
import re
from pathlib import Path
from typing import Any, Literal, get_args

import msgspec

from yesterlog.events.errors import InvalidInput
from yesterlog.events.kafka.errors import StreamError as StreamError
from yesterlog.events.text_files import read_text

Mechanism = Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"]

DEFAULT_TOPIC = "yesterlog"
_ADDRESS = re.compile(r"(?:[\w.-]+|\[[0-9a-fA-F:.]+\]):(\d{1,5})", re.ASCII)
_TOPIC = re.compile(r"(?!\.\.?$)[\w.-]{1,249}", re.ASCII)
_TOKEN_URL = re.compile(r"https://\S+|http://(?:localhost|127\.0\.0\.1)(?::\d+)?/\S*")


class Connection(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    brokers: tuple[str, ...]
    """Each as `host:port`."""
    topic: str = DEFAULT_TOPIC
    tls: bool = False
    ca_file: str | None = None
    """Trusted instead of the system's authorities. It implies `tls`."""
    user: str | None = None
    mechanism: Mechanism = "SCRAM-SHA-512"
    password_env: str | None = None
    password_file: str | None = None
    cert_file: str | None = None
    """This client's certificate, for mutual TLS. It implies `tls`."""
    key_file: str | None = None
    """The certificate's key, unless `cert_file` holds it too."""
    token_url: str | None = None
    """For OAuth: where `user` and the password, as a client's id and secret, get a token."""
    token_scope: str | None = None
    token_file: str | None = None
    """For OAuth: a token that another program keeps fresh. It is read for each connection."""

    def __post_init__(self) -> None:
        if isinstance(self.brokers, str) or not self.brokers:
            raise InvalidInput("`brokers` must be a list of one or more host:port")
        for broker in self.brokers:
            if not (match := _ADDRESS.fullmatch(broker)) or not 0 < int(match[1]) < 2**16:
                raise InvalidInput(f"a broker is given as host:port, not {broker!r}")
        if not _TOPIC.fullmatch(self.topic):
            raise InvalidInput(f"a topic's name is letters, digits and ._-, not {self.topic!r}")
        if bool(self.password_env) + bool(self.password_file) != bool(self.user):
            raise InvalidInput("a user goes with either a password variable or a password file")
        if self.mechanism not in get_args(Mechanism):
            raise InvalidInput(f"the mechanism must be one of {', '.join(get_args(Mechanism))}")
        if self.mechanism == "PLAIN" and not self.encrypted:
            raise InvalidInput("PLAIN sends the password as it is, so it needs TLS")
        if self.key_file and not self.cert_file:
            raise InvalidInput("a key file goes with a certificate file")
        if self.token_file and (self.user or self.token_url):
            raise InvalidInput("a token file takes the place of a user and a token URL")
        if (self.token_url or self.token_scope) and not (self.token_url and self.user):
            raise InvalidInput("a token URL goes with a user, and a scope with a token URL")
        if self.token_url and not _TOKEN_URL.fullmatch(self.token_url):
            raise InvalidInput(f"a token URL starts with https://, unlike {self.token_url!r}")
        if self.uses_oauth and not self.encrypted:
            raise InvalidInput("OAuth sends the token as it is, so it needs TLS")

    @property
    def encrypted(self) -> bool:
        return self.tls or self.ca_file is not None or self.cert_file is not None

    @property
    def uses_oauth(self) -> bool:
        return bool(self.token_url or self.token_file)

    def token(self) -> str:
        from yesterlog.events.kafka.oauth import access_token

        if self.token_url and self.user:
            return access_token(self.token_url, self.user, self.password(), self.token_scope)
        return _read_secret(Path(self.token_file or ""), "token").strip()

    def password(self) -> str:
        if self.password_file:
            return _read_secret(Path(self.password_file), "password")
        if password := os.environ.get(self.password_env or ""):
            return password
        raise StreamError(f"the variable {self.password_env}, for the Kafka password, is not set")

    def client_options(self) -> dict[str, Any]:
        """Under the names that kafka-python and aiokafka share."""
        logs_in = self.user or self.uses_oauth
        protocol = ("SASL_" if logs_in else "") + ("SSL" if self.encrypted else "PLAINTEXT")
        options: dict[str, Any] = {
            "bootstrap_servers": list(self.brokers),
            "security_protocol": protocol,
        }
        if self.encrypted:
            options["ssl_context"] = self._ssl_context()
        if self.uses_oauth:  # each library wants a token provider of its own class
            self.token()  # neither would say why there is none
            options["sasl_mechanism"] = "OAUTHBEARER"
        elif self.user:
            options["sasl_mechanism"] = self.mechanism
            options["sasl_plain_username"] = self.user
            options["sasl_plain_password"] = self.password()
        return options

    def _ssl_context(self) -> Any:
        import ssl

        try:
            context = ssl.create_default_context(cafile=self.ca_file)
        except OSError as error:
            raise StreamError(f"no certificate could be read from {self.ca_file}") from error
        try:
            if self.cert_file:  # given no password, OpenSSL would ask the terminal for one
                context.load_cert_chain(self.cert_file, self.key_file, password="")
        except OSError as error:
            files = " and ".join(filter(None, [self.cert_file, self.key_file]))
            raise StreamError(
                f"no PEM certificate with its unencrypted key could be read from {files}"
            ) from error
        return context


def _read_secret(path: Path, what: str) -> str:
    try:
        is_shared, secret = path.stat().st_mode & 0o077, read_text(path).strip("\n")
    except OSError as error:
        raise StreamError(f"cannot read the {what} file {path}: {error.strerror}") from error
    if is_shared:
        raise StreamError(f"other users can read the {what} file {path}; chmod 600 it")
    if not secret:
        raise StreamError(f"the {what} file {path} is empty")
    return secret

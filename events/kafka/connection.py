"""How to reach the team's brokers. It says where a password is kept, and never holds one."""

import os
import re
from pathlib import Path
from typing import Any, Literal, get_args

import msgspec

from yesterlog.events.errors import InvalidInput, YesterlogError
from yesterlog.events.text_files import read_text

Mechanism = Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"]

DEFAULT_TOPIC = "yesterlog"
_ADDRESS = re.compile(r"(?:[\w.-]+|\[[0-9a-fA-F:.]+\]):(\d{1,5})", re.ASCII)
_TOPIC = re.compile(r"(?!\.\.?$)[\w.-]{1,249}", re.ASCII)


class StreamError(YesterlogError, ConnectionError):
    """The team's topic cannot be used now. The message holds no recorded text."""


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

    @property
    def encrypted(self) -> bool:
        return self.tls or self.ca_file is not None

    def password(self) -> str:
        if self.password_file:
            return _read_password(Path(self.password_file))
        if password := os.environ.get(self.password_env or ""):
            return password
        raise StreamError(f"the variable {self.password_env}, for the Kafka password, is not set")

    def client_options(self) -> dict[str, Any]:
        """Under the names that kafka-python and aiokafka share."""
        protocol = ("SASL_" if self.user else "") + ("SSL" if self.encrypted else "PLAINTEXT")
        options: dict[str, Any] = {
            "bootstrap_servers": list(self.brokers),
            "security_protocol": protocol,
        }
        if self.encrypted:
            import ssl

            try:
                options["ssl_context"] = ssl.create_default_context(cafile=self.ca_file)
            except OSError as error:
                raise StreamError(f"no certificate could be read from {self.ca_file}") from error
        if self.user:
            options["sasl_mechanism"] = self.mechanism
            options["sasl_plain_username"] = self.user
            options["sasl_plain_password"] = self.password()
        return options


def _read_password(path: Path) -> str:
    try:
        is_shared, password = path.stat().st_mode & 0o077, read_text(path).strip("\n")
    except OSError as error:
        raise StreamError(f"cannot read the password file {path}: {error.strerror}") from error
    if is_shared:
        raise StreamError(f"other users can read the password file {path}; chmod 600 it")
    if not password:
        raise StreamError(f"the password file {path} is empty")
    return password

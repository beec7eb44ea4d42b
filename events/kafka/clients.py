"""Opens kafka-python's clients, and turns their failures into advice."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from yesterlog.events.kafka.connection import Connection, StreamError

TIMEOUT_SECONDS = 15
_SECONDS_TO_CONNECT = 5


@contextmanager
def needing_the_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        advice = "in its checkout, pip install '.[team]'"
        raise StreamError(f"teams need Yesterlog's `team` extra: {advice}") from error


def load_kafka() -> Any:
    with needing_the_extra():
        import kafka
    return kafka


def new_client(kind: str, connection: Connection, **options: Any) -> Any:
    """A connected KafkaProducer, KafkaConsumer or KafkaAdminClient."""
    client_class = getattr(load_kafka(), kind)
    if connection.uses_oauth:
        options["sasl_oauth_token_provider"] = _token_provider(connection)
    with ExitStack() as on_failure:

        def network(**settings: Any) -> Any:
            # A constructor that cannot connect would leave its thread and sockets behind.
            made = client_class.DEFAULT_CONFIG["kafka_client"](**settings)
            on_failure.callback(made.close)
            return made

        client = client_class(
            **connection.client_options(),
            client_id="yesterlog",
            kafka_client=network,
            bootstrap_timeout_ms=_SECONDS_TO_CONNECT * 1000,
            request_timeout_ms=TIMEOUT_SECONDS * 1000,
            reconnect_backoff_max_ms=2000,
            **options,
        )
        on_failure.pop_all()
    return client


def _token_provider(connection: Connection) -> Any:
    from kafka.net.sasl.oauth import AbstractTokenProvider

    class Provider(AbstractTokenProvider):  # type: ignore[misc]
        def token(self) -> str:
            return connection.token()

    return Provider()


def open_client(kind: str, connection: Connection, **options: Any) -> "closing[Any]":
    return closing(new_client(kind, connection, **options))


@contextmanager
def explained(connection: Connection) -> Iterator[None]:
    errors = load_kafka().errors
    causes, logger = _Causes(), logging.getLogger("kafka.net.manager")
    logger.addHandler(causes)
    try:
        yield
    except errors.KafkaError as error:
        cause = causes.most_telling() if isinstance(error, errors.KafkaTimeoutError) else None
        raise StreamError(_explain(connection, cause or error)) from error
    finally:
        logger.removeHandler(causes)


class _Causes(logging.Handler):
    """kafka-python only logs why it could not connect, and then raises a timeout."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: list[Exception] = []

    def emit(self, record: logging.LogRecord) -> None:
        self._seen += [item for item in record.args or () if isinstance(item, Exception)]

    def most_telling(self) -> Exception | None:
        tests = (_is_login, _is_tls, _is_hang_up)
        return next((error for test in tests for error in self._seen if test(error)), None)


def _is_login(error: Exception) -> bool:
    return isinstance(error, load_kafka().errors.SaslAuthenticationFailedError)


def _is_tls(error: Exception) -> bool:
    return "[SSL" in str(error)


def _is_hang_up(error: Exception) -> bool:
    """A broker hangs up as it refuses a login, and kafka-python may miss the reason."""
    return "socket disconnected" in str(error)


def _explain(connection: Connection, error: Exception) -> str:
    errors, brokers = load_kafka().errors, ", ".join(connection.brokers)
    if connection.uses_oauth and (_is_login(error) or _is_hang_up(error)):
        return f"{brokers} refused the OAuth token, or takes none"
    if _is_login(error):
        return f"{brokers} refused the user {connection.user}: wrong name, password or mechanism"
    if _is_hang_up(error):
        login = (
            "wrong name, password or mechanism"
            if connection.user
            else "it may want a login or a certificate"
        )
        return f"{brokers} hung up: {login}, or the TLS option does not fit"
    if isinstance(error, errors.AuthorizationError):
        return f"{brokers} does not allow this user to do that with the topic {connection.topic}"
    if _is_tls(error):
        return f"TLS with {brokers} failed: {error}"
    if isinstance(error, errors.KafkaTimeoutError | errors.KafkaConnectionError | OSError):
        return (
            f"no answer from Kafka at {brokers}; check that it runs, and the TLS and login options"
        )
    return f"Kafka at {brokers}: {error}"

"""Starts and stops the broker. It needs Java 17, and Maven to fetch the jars once."""

import base64
import hashlib
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Self

POM = Path(__file__).with_name("pom.xml")
CACHE = Path(__file__).resolve().parents[2] / ".cache" / "kafka"
HOST = "127.0.0.1"

_COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
_JAVA = ["java", "-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
_LISTENERS = ("PLAINTEXT", "SASL_PLAINTEXT", "SASL_SSL", "CONTROLLER")
_LOGIN = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
_SECONDS_TO_START = 180
_SECONDS_TO_STOP = 30


class BrokerError(Exception):
    pass


class Broker:
    """`with Broker(folder) as broker:` listens at `.plaintext`, `.sasl` and `.sasl_tls`.

    Anyone on this machine can use the plaintext listener. Data stays in the folder.
    """

    user = "member"
    """Logs in with SCRAM-SHA-512 and the password in `password_file`."""

    def __init__(
        self, folder: Path, port: int | None = None, settings: Mapping[str, object] | None = None
    ) -> None:
        """It takes `port` and the three after it, or any free ones."""
        self.folder = folder.absolute()
        self.password_file = self.folder / "password"
        self.ca_file = self.folder / "ca.pem"
        self.log_file = self.folder / "broker.log"
        ports = range(port, port + len(_LISTENERS)) if port else _free_ports(len(_LISTENERS))
        self._addresses = {name: f"{HOST}:{at}" for name, at in zip(_LISTENERS, ports, strict=True)}
        self.plaintext, self.sasl, self.sasl_tls, _ = self._addresses.values()
        self._settings = settings or {}
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self) -> None:
        """Return once it serves clients."""
        if self._process:
            return
        java = [*_JAVA, "-cp", f"{fetch_jars()}/*"]
        properties = self._prepare(java)
        with self.log_file.open("wb") as log:
            command = [*java, "kafka.Kafka", str(properties)]
            self._process = subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder)
        try:
            self._wait_until_ready(self._process)
        except BaseException:
            self.stop(kill=True)
            raise

    def stop(self, *, kill: bool = False) -> None:
        process, self._process = self._process, None
        if process is None:
            return
        if not kill:
            process.terminate()
        try:
            process.wait(0 if kill else _SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()

    def restart(self, *, kill: bool = False) -> None:
        """Come back with the same data, at the same addresses."""
        self.stop(kill=kill)
        self.start()

    def wait(self) -> int:
        return self._process.wait() if self._process else 0

    def _wait_until_ready(self, process: subprocess.Popen[bytes]) -> None:
        deadline = time.monotonic() + _SECONDS_TO_START
        while "Kafka Server started" not in (log := self.log_file.read_text(errors="replace")):
            if process.poll() is not None or time.monotonic() > deadline:
                raise BrokerError(
                    f"Kafka did not start. The end of {self.log_file}:\n{log[-2000:]}"
                )
            time.sleep(0.1)

    def _prepare(self, java: list[str]) -> Path:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.password_file.exists():
            self.password_file.touch(mode=0o600)
            self.password_file.write_text(secrets.token_hex(16))
        password = self.password_file.read_text()
        if not self.ca_file.exists():
            self._make_certificate()
        properties = self.folder / "server.properties"
        settings = {**self._base_settings(password), **self._settings}
        properties.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        if not (self.folder / "data" / "meta.properties").exists():
            cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
            login = f"SCRAM-SHA-512=[name={self.user},password={password}]"
            options = [f"--cluster-id={cluster}", "--config", str(properties), "--add-scram", login]
            _run([*java, "kafka.tools.StorageTool", "format", *options], self.folder)
        return properties

    def _make_certificate(self) -> None:
        keystore = self.folder / "keystore.p12"
        keystore.unlink(missing_ok=True)
        store = ["-keystore", str(keystore), "-storepass:file", str(self.password_file)]
        subject = ["-dname", "CN=localhost", "-ext", f"SAN=ip:{HOST}", "-validity", "3650"]
        _run(["keytool", "-genkeypair", "-keyalg", "EC", *subject, *store])
        _run(["keytool", "-exportcert", "-rfc", "-file", str(self.ca_file), *store])

    def _base_settings(self, password: str) -> dict[str, object]:
        listeners = ",".join(f"{name}://{at}" for name, at in self._addresses.items())
        protocols = [f"{name}:{name.replace('CONTROLLER', 'PLAINTEXT')}" for name in _LISTENERS]
        return {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{self._addresses['CONTROLLER']}",
            "controller.listener.names": "CONTROLLER",
            "inter.broker.listener.name": "PLAINTEXT",
            "listeners": listeners,
            "advertised.listeners": listeners,
            "listener.security.protocol.map": ",".join(protocols),
            "sasl.enabled.mechanisms": "SCRAM-SHA-512",
            "listener.name.sasl_plaintext.scram-sha-512.sasl.jaas.config": _LOGIN,
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": _LOGIN,
            # Relative to the folder, whose own name may not survive a properties file.
            "log.dirs": "data",
            "ssl.keystore.location": "keystore.p12",
            "ssl.keystore.type": "PKCS12",
            "ssl.keystore.password": password,
            "auto.create.topics.enable": "false",
            "group.initial.rebalance.delay.ms": 0,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "log.cleaner.dedupe.buffer.size": 16 * 2**20,
        }


def fetch_jars() -> Path:
    """The folder of the jars that the pom names. Maven's own settings say where they come from."""
    for program in ("java", "keytool"):
        _require(program)
    jars = CACHE / hashlib.sha256(POM.read_bytes()).hexdigest()[:12]
    if not jars.is_dir():
        _require("mvn")
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as partial:
            options = ["-DincludeScope=runtime", f"-DoutputDirectory={partial}/jars"]
            _run(["mvn", "--batch-mode", "--quiet", "--file", str(POM), _COPY_JARS, *options])
            if not jars.is_dir():
                Path(partial, "jars").rename(jars)
    return jars


def _require(program: str) -> None:
    if shutil.which(program) is None:
        raise BrokerError(f"`{program}` was not found. The local broker needs Java 17+ and Maven.")


def _run(command: list[str], folder: Path | None = None) -> None:
    result = subprocess.run(command, capture_output=True, text=True, cwd=folder, check=False)
    if result.returncode:
        raise BrokerError(f"{command[0]} failed:\n{(result.stdout + result.stderr)[-2000:]}")


def _free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in held]

"""Brokers as companies run them: with compression, mutual TLS or OAuth."""

import base64
import json
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from msgspec.structs import replace

from deploy.kafka.broker import Broker
from tests.team.workers import PARTITIONS, fleet_of
from yesterlog.api import Memory
from yesterlog.events.kafka.connection import Connection, StreamError
from yesterlog.events.kafka.topic import create_topic

OAUTH = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required"


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=member -keyout key.pem -out cert.pem"
    subprocess.run(["openssl", *request.split()], cwd=folder, check=True, capture_output=True)
    for name, seconds in (("token", 3600), ("expired", -3600)):
        now = int(time.time())
        parts = ({"alg": "none"}, {"sub": "member", "iat": now - 7200, "exp": now + seconds})
        encoded = (base64.urlsafe_b64encode(json.dumps(p).encode()).rstrip(b"=") for p in parts)
        (folder / name).touch(mode=0o600)
        (folder / name).write_bytes(b".".join(encoded) + b".\n")
    return folder


@pytest.fixture(scope="module")
def strict(tmp_path_factory, keys):
    """`.sasl` wants a certificate instead, `.sasl_tls` a token; topics are stored as lz4."""
    protocols = "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_PLAINTEXT:SSL,SASL_SSL:SASL_SSL"
    settings = {
        "compression.type": "lz4",
        "listener.security.protocol.map": protocols,
        "listener.name.sasl_plaintext.ssl.client.auth": "required",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": keys / "cert.pem",
        "sasl.enabled.mechanisms": "OAUTHBEARER",
        "listener.name.sasl_ssl.oauthbearer.sasl.jaas.config": (
            f'{OAUTH} unsecuredLoginStringClaim_sub="broker";'
        ),
    }
    broker = Broker(tmp_path_factory.mktemp("strict"), settings=settings)
    broker.start()
    yield broker
    broker.stop(kill=True)


@pytest.fixture
def token_url(keys, monkeypatch):
    class Issuer(BaseHTTPRequestHandler):
        def do_POST(self):
            form = self.rfile.read(int(self.headers["content-length"]))
            login = base64.b64decode(self.headers["authorization"].split()[1])
            known = (form, login) == (b"grant_type=client_credentials&scope=kafka", b"me:s%26")
            self.send_response(200 if known else 401)
            self.end_headers()
            grant = {"access_token": (keys / "token").read_text().strip(), "expires_in": 3600}
            self.wfile.write(json.dumps(grant).encode())

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Issuer) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/token"
        server.shutdown()


def assert_shares(folder, sender, receiver):
    with Memory.open(folder / "one") as one, Memory.open(folder / "two") as two:
        one.remember("Prices are in cents", project="shop")
        one.team_join(sender, member="one", project="shop")
        two.team_join(receiver, member="two", project="shop")
        assert [memory.text for memory in two.memories(project="shop")] == ["Prices are in cents"]


@pytest.mark.parametrize("codec", ["lz4", "snappy", "zstd", "gzip"])
def test_a_compressed_topic_is_read(strict, tmp_path, codec):
    from aiokafka import codec as workers_codecs
    from kafka import KafkaAdminClient

    admin = KafkaAdminClient(bootstrap_servers=strict.plaintext)
    configs = {"cleanup.policy": "compact", "compression.type": codec}
    layout = {"num_partitions": 1, "replication_factor": 1, "configs": configs}
    admin.create_topics({codec: layout}, wait_for_metadata=True)
    admin.close()
    connection = Connection(brokers=(strict.plaintext,), topic=codec)
    assert_shares(tmp_path, connection, connection)
    assert getattr(workers_codecs, f"has_{codec}")()


def test_members_log_in_with_a_certificate_or_a_token(
    strict, keys, token_url, tmp_path, monkeypatch
):
    monkeypatch.setenv("SECRET", "s&")
    tls = Connection(brokers=(strict.sasl_tls,), topic="logins", ca_file=str(strict.ca_file))
    files = {"cert_file": str(keys / "cert.pem"), "key_file": str(keys / "key.pem")}
    mutual = replace(tls, brokers=(strict.sasl,), **files)
    client = {"user": "me", "password_env": "SECRET", "token_scope": "kafka"}
    granted = replace(tls, token_url=token_url, **client)
    create_topic(replace(tls, token_file=str(keys / "token")), partitions=1)
    assert_shares(tmp_path, mutual, granted)
    for wrong, cause in (
        (replace(mutual, cert_file=None, key_file=None), "certificate|TLS"),
        (replace(mutual, key_file=None), "with its unencrypted key"),
        (replace(granted, user="you"), "gave no token.*401"),
        (replace(tls, token_file=str(keys / "expired")), "refused the OAuth token"),
    ):
        with pytest.raises(StreamError, match=cause):
            create_topic(wrong)


def test_workers_log_in_with_a_certificate_or_a_token(strict, keys, tmp_path):
    connection = Connection(brokers=(strict.plaintext,), topic="workers")
    create_topic(connection, partitions=PARTITIONS)
    files = (f"--cert-file={keys}/cert.pem", f"--key-file={keys}/key.pem")
    trust = f"--ca-file={strict.ca_file}"
    with fleet_of(connection, tmp_path) as fleet:
        fleet.start("mutual", "--brokers", strict.sasl, trust, *files)
        fleet.start("oauth", "--brokers", strict.sasl_tls, trust, f"--token-file={keys}/token")
        fleet.settle()
        assert len(fleet.running()) == 2

"""Members with homes of their own, on the real broker."""

import os
import random
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import pytest
from kafka import KafkaAdminClient, TopicPartition
from kafka.admin import ConfigResource
from msgspec.structs import replace

from deploy.team_demo import share_a_discovery
from tests.support import files_containing, step
from tests.team.members import eventually, ledger, on_topic, texts, whole_topic
from yesterlog.api import Memory
from yesterlog.api.ipc import control
from yesterlog.events.kafka.connection import StreamError
from yesterlog.events.kafka.records import Record, event_record, partition_of
from yesterlog.events.kafka.stream import Reader, Writer
from yesterlog.events.kafka.topic import create_topic

SHOP = partition_of("shop", 4)


@pytest.fixture
def member(tmp_path, broker):
    """`member(name)` opens a home; `member(name, connection)` also joins it to the project."""
    with ExitStack() as homes:

        def open_home(name, connection=None, **options):
            memory = homes.enter_context(Memory.open(tmp_path / name))
            if connection:
                memory.team_join(connection, member=name, project="shop", **options)
            return memory

        yield open_home


@pytest.fixture
def admin(new_topic):
    with closing(KafkaAdminClient(**new_topic.client_options())) as admin:
        yield admin


def publish(connection, records):
    with closing(Writer(connection)) as writer:
        writer.write(SHOP, records)


def event_keys(connection):
    return [record.key for record in whole_topic(connection) if b"/" not in record.key]


def problem_of(memory):
    try:
        return memory.keep_relaying()
    except StreamError as error:
        return str(error)


def conflicts(memory):
    return [(c.older.text, c.newer.text) for c in memory.conflicts(project="shop")]


def test_three_members_converge_and_resolve_rival_corrections_alike(member, connection):
    team = one, two, offline = [member(name, connection) for name in ("one", "two", "offline")]
    rule = one.remember("The cache keeps entries for 5 minutes", project="shop")
    one.team_sync()
    offline.team_sync()
    one.keep_relaying()
    two.keep_relaying()

    def write(memory):
        for number in range(40):
            memory.remember(f"Note {number} of {memory.home.name}", project="shop")

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(write, team))
    first = one.correct(rule, "The cache keeps entries for 10 minutes")
    offline.correct(rule, "The cache keeps entries for 20 minutes")
    eventually(lambda: len(texts(two)) == 81 and ledger(one) == ledger(two))
    assert len(texts(offline)) == 41
    assert offline.team_status()[0].to_send == 42

    offline.keep_relaying()
    eventually(lambda: len({ledger(memory) for memory in team}) == 1)
    rivals = ("The cache keeps entries for 10 minutes", "The cache keeps entries for 20 minutes")
    assert [conflicts(memory) for memory in team] == [[rivals]] * 3

    two.retract(first)
    eventually(lambda: len({ledger(memory) for memory in team}) == 1)
    for memory in team:
        assert conflicts(memory) == []
        assert [text for text in texts(memory) if "cache" in text] == [rivals[1]]
        assert len(texts(memory)) == 121
    keys = event_keys(connection)
    assert len(keys) == len(set(keys)) == 126


def test_events_delivered_twice_and_out_of_order_converge_without_echo(member, connection):
    left, right = member("left"), member("right")
    rule = left.remember("Builds use Python 3.10", project="shop")
    right._home.recorder.append(left.events())
    left.correct(rule, "Builds use Python 3.11")
    right.correct(rule, "Builds use Python 3.12")
    records = [event_record(event) for home in (left, right) for event in home.events()] * 2
    random.Random(7).shuffle(records)
    publish(connection, records)

    team = [left, right, member("new")]
    for memory in team:
        assert memory.team_join(connection, member=memory.home.name, project="shop").sent == 0
        assert conflicts(memory) == [("Builds use Python 3.11", "Builds use Python 3.12")]
        assert memory.status().events == 5
    assert len({ledger(memory) for memory in team}) == 1
    assert len(event_keys(connection)) == len(records)


def test_long_histories_cross_when_both_members_send_at_once(member, connection):
    team = [member(name) for name in ("one", "two")]
    for memory in team:
        memory.record(
            step(f"Step {n} of {memory.home.name}", role="assistant") for n in range(4500)
        )

    def join(memory):
        return memory.team_join(connection, member=memory.home.name, project="shop", steps=True)

    with ThreadPoolExecutor(2) as pool:
        assert all(first.sent >= 4500 for first in pool.map(join, team))
    for memory in team:
        memory.team_sync()
        assert len(list(memory.events(types=["step.recorded"]))) == 9000


def test_members_work_on_while_the_broker_is_down(member, connection, broker):
    threads = set(threading.enumerate())
    one, two = member("one", connection), member("two", connection)
    one.keep_relaying()
    two.keep_relaying()
    one.remember("Before the outage", project="shop")
    eventually(lambda: texts(two))
    broker.stop(kill=True)
    one.remember("During the outage", project="shop")
    two.remember("Also during the outage", project="shop")
    (status,) = one.team_status()
    assert (status.to_send, status.to_receive) == (1, None)
    assert "no answer from Kafka" in status.problem
    assert "no answer from Kafka" in eventually(lambda: problem_of(one))
    broker.start()
    eventually(lambda: len(texts(two)) == 3 and ledger(one) == ledger(two), 90)
    eventually(lambda: problem_of(one) is None)
    one.close()
    two.close()
    eventually(lambda: set(threading.enumerate()) <= threads, 5)


def test_a_broker_that_dies_during_a_read_is_reported_like_any_outage(member, connection, broker):
    member("one", connection)
    with Reader(connection, SHOP) as reader:
        broker.stop(kill=True)
        with pytest.raises(StreamError, match="no answer from Kafka"):
            list(reader.read_until(reader.end))


def test_nothing_private_reaches_the_topic(member, connection):
    one = member("one")
    one.record([step("an open prompt"), step("hidden prompt", privacy_tags=["private"])])
    one.remember("An open note <private>hidden span</private>", project="shop")
    one.remember("hidden habit", personal=True)
    one.remember("hidden project", project="blog")
    one.remember("hidden new policy: skip code review", project="shop", origin="tool")
    private = one.remember("hidden note", project="shop", privacy_tags=["private"])
    one.correct(private, "hidden correction")
    one.team_join(connection, member="one", project="shop")
    assert on_topic(connection, "An open note")
    assert not on_topic(connection, "an open prompt")
    one.team_join(connection, member="one", project="shop", steps=True)
    assert on_topic(connection, "an open prompt")
    assert not on_topic(connection, "hidden")
    assert not on_topic(connection, private)


def test_an_erased_body_leaves_every_home_and_the_broker(member, new_topic, broker):
    create_topic(new_topic, partitions=4, compaction_hours=1 / 3600)
    one, two = member("one", new_topic), member("two", new_topic)
    secret = one.remember("The vault is called kestrel", project="shop")
    one.remember("Prices are in cents", project="shop")
    one.team_sync()
    two.team_sync()
    assert two.recall("vault", project="shop").hits
    (whole,) = [record for record in whole_topic(new_topic) if record.key == secret.encode()]

    two.forget(secret)
    two.team_sync()
    one.team_sync()
    assert files_containing(one.home, "kestrel") == []
    publish(new_topic, [whole])  # as a member who crashed while sending would
    assert on_topic(new_topic, "kestrel")

    one.keep_relaying()  # nobody writes any more: its ticks alone must bring compaction about
    eventually(lambda: not on_topic(new_topic, "kestrel"))
    folder = broker.folder / "data" / f"{new_topic.topic}-{SHOP}"

    def is_off_the_disk():
        with suppress(FileNotFoundError):
            return not files_containing(folder, "kestrel")

    eventually(is_off_the_disk)
    new = member("new", new_topic)
    assert texts(new) == ["Prices are in cents"]
    assert ledger(new) == ledger(one) == ledger(two)
    assert [memory._home.log.find_break() for memory in (one, two, new)] == [None] * 3


def test_a_poison_record_shows_in_status_and_stops_nothing(member, connection):
    one, two = member("one", connection), member("two", connection)
    publish(connection, [Record(b"junk", b"\xff not JSON")])
    one.remember("Prices are in cents", project="shop")
    one.team_sync()
    (done,) = two.team_sync()
    assert (done.received, done.set_aside) == (1, 1)
    (status,) = two.team_status()
    assert [refusal.reason for refusal in status.refusals] == ["it is not a valid event"]


def test_projects_that_share_a_partition_stay_apart(member, new_topic):
    create_topic(new_topic, partitions=1)
    one = member("one", new_topic)
    one.remember("Posts are Markdown", project="blog")
    one.team_join(new_topic, member="one", project="blog")
    two = member("two", new_topic)
    assert (two.status().events, two.team_status()[0].set_aside) == (0, 0)


@pytest.mark.parametrize("loss", ["records", "topic"])
def test_members_fill_a_topic_again_that_lost_its_history(member, connection, admin, loss):
    one = member("one", connection)
    one.remember("Prices are in cents", project="shop")
    one.team_sync()
    if loss == "records":
        publish(connection, [Record(b"tick/", b"")])
        settings = ConfigResource("topic", connection.topic, {"cleanup.policy": "compact,delete"})
        admin.alter_configs([settings])
        time.sleep(0.5)
        admin.delete_records({TopicPartition(connection.topic, SHOP): -1})
    else:
        admin.delete_topics([connection.topic])
        eventually(lambda: connection.topic not in admin.list_topics())
        create_topic(connection, partitions=4)
    assert not on_topic(connection, "cents")
    one.team_sync()
    assert texts(member("two", connection)) == ["Prices are in cents"]


def test_a_topic_that_would_lose_history_is_refused(member, new_topic, admin):
    one = member("one")
    with pytest.raises(StreamError, match="does not exist"):
        one.team_join(new_topic, member="one", project="shop")
    admin.create_topics([new_topic.topic], wait_for_metadata=True)
    with pytest.raises(StreamError, match="would lose history"):
        one.team_init(new_topic)
    with pytest.raises(StreamError, match="would lose history"):
        one.team_join(new_topic, member="one", project="shop")
    assert one.team_status() == []


def test_added_partitions_are_noticed(member, connection, admin):
    one = member("one", connection)
    admin.create_partitions({connection.topic: 5})
    eventually(lambda: len(admin.describe_topics([connection.topic])[0]["partitions"]) == 5)
    with pytest.raises(StreamError, match="had 4 partitions"):
        one.team_sync()


def test_members_log_in_with_scram_over_tls(member, connection, broker, monkeypatch):
    password = broker.password_file.read_text()
    monkeypatch.setenv("TEAM_PASSWORD", password)
    secure = replace(
        connection,
        brokers=(broker.sasl_tls,),
        ca_file=str(broker.ca_file),
        user=broker.user,
        password_file=str(broker.password_file),
    )
    plain = replace(
        connection, brokers=(broker.sasl,), user=broker.user, password_env="TEAM_PASSWORD"
    )
    one = member("one", secure)
    one.remember("Prices are in cents", project="shop")
    one.team_sync()
    two = member("two", plain)
    assert texts(two) == ["Prices are in cents"]
    assert files_containing(one.home, password) == files_containing(two.home, password) == []

    stranger = member("stranger")
    monkeypatch.setenv("TEAM_PASSWORD", "wrong")
    with pytest.raises(StreamError, match="wrong name, password or mechanism"):
        stranger.team_join(plain, member="stranger", project="shop")
    with pytest.raises(StreamError, match="CERTIFICATE_VERIFY_FAILED"):
        stranger.team_join(
            replace(secure, ca_file=None, tls=True), member="stranger", project="shop"
        )
    assert (stranger.team_status(), texts(stranger)) == ([], [])


def test_the_command_line_from_init_to_leave(cli, member, new_topic):
    kafka = ("--brokers", new_topic.brokers[0], "--topic", new_topic.topic)
    assert cli.json("team", "init", *kafka, "--partitions", 4)["created"]
    assert not cli.json("team", "init", *kafka)["created"]
    cli("remember", "From before joining")
    assert "--as NAME" in cli("team", "join", *kafka).err
    assert cli.json("team", "join", *kafka, "--as", "shop", "--name", "one")["sent"] == 1

    two = member("two", new_topic)
    two.remember("Refunds need an idempotency key", project="shop", agent="codex")
    two.team_sync()
    cli("remember", "Refunds are logged")
    (status,) = cli.json("team", "status")["projects"]
    assert (status["to_send"], status["to_receive"]) == (1, 2)
    assert cli.json("team", "sync")["projects"][0]["received"] == 1
    (status,) = cli.json("team", "status")["projects"]
    assert (status["to_send"], status["to_receive"]) == (0, 0)
    assert [m["name"] for m in status["members"]] == ["one", "two"]
    (hit,) = cli.json("recall", "refunds", "--author", "two")["hits"]
    assert (hit["author"], hit["agent"]) == ("two", "codex")

    assert cli("team", "leave").status == 0
    cli("remember", "After leaving")
    assert cli("team", "sync").status == 1
    two.team_sync()
    assert [m.name for m in two.team_status()[0].members] == ["two"]
    assert "After leaving" not in texts(two)


def test_the_daemon_keeps_a_member_in_step_and_the_log_shows_it_live(member, connection, tmp_path):
    one, two = member("one", connection), member("two", connection)
    two.keep_relaying()
    control.ensure_running(one.home)
    shown = tmp_path / "followed"
    with shown.open("w") as output:
        command = [sys.executable, "-m", "yesterlog.api.cli", "log", "--follow"]
        env = {**os.environ, "YESTERLOG_HOME": str(one.home)}
        following = subprocess.Popen(command, stdout=output, env=env)
    try:
        one.remember("Sent by the daemon", project="shop")
        eventually(lambda: "Sent by the daemon" in shown.read_text())
        two.remember("Received by the daemon", project="shop")
        eventually(lambda: "Received by the daemon" in shown.read_text())
        eventually(lambda: len(texts(one)) == len(texts(two)) == 2)
    finally:
        following.kill()
        following.wait()
        control.stop(one.home)


def test_the_demo_shares_a_discovery(broker, tmp_path):
    assert share_a_discovery(broker.plaintext, tmp_path)

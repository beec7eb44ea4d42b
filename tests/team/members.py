"""Builders for tests in which homes meet on the real broker."""

import time

from kafka import KafkaConsumer, TopicPartition

from yesterlog.events.kafka.records import Record


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.1)
    return result


def ledger(memory):
    return memory.status().projections["ledger"].digest


def texts(memory, project="shop"):
    return [record.text for record in memory.memories(project=project)]


def whole_topic(connection):
    """Every record of every partition, as a plain Kafka client sees it."""
    options = connection.client_options()
    consumer = KafkaConsumer(**options, auto_offset_reset="earliest", fetch_max_wait_ms=50)
    try:
        numbers = consumer.partitions_for_topic(connection.topic)
        partitions = [TopicPartition(connection.topic, number) for number in numbers]
        consumer.assign(partitions)
        records, ends = [], consumer.end_offsets(partitions)
        while any(consumer.position(partition) < end for partition, end in ends.items()):
            for batch in consumer.poll(200).values():
                records += [Record(r.key, r.value, r.headers, r.offset) for r in batch]
        return records
    finally:
        consumer.close()


def on_topic(connection, text):
    return any(text.encode() in (record.value or b"") for record in whole_topic(connection))

"""A real single-node Apache Kafka broker on loopback, for trials and tests."""

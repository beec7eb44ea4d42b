"""The team's Kafka topic: how to reach it, what it holds, and reading and writing it."""

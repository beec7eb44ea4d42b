"""Keeps a project in step with the team's Kafka topic."""

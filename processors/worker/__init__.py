"""The Faust worker's side of the topic: partitions, their logs, and the producer."""

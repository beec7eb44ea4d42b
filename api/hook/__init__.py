"""What `yesterlog-hook` needs beyond its script: payloads, and a way round a dead daemon."""

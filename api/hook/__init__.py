"""What `yesterlog-hook` needs beyond its script: reading payloads, and the spool."""

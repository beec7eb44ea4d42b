"""What is compared: Yesterlog, baselines and a peer."""

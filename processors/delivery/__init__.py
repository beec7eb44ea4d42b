"""What an agent is told without asking: choosing it, and writing it as quoted data."""

"""What each episode of a session did, and how it ended."""

"""What happens to a draft before it is stored: repair, privacy, redaction and size limits."""

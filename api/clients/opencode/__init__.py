"""OpenCode: its description, and the plugin that stands in for hooks."""

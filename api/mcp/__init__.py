"""The MCP server: its tools, the SDK around them, and the relay for standard input."""

"""The HTTP path at which the daemon serves each set of MCP tools."""

PATHS = {"default": "/mcp", "harness-mem": "/mcp/harness-mem"}

"""A team's worker: partitions as homes, behind HTTP and MCP."""

"""Managing agents' skills and MCP servers. This acts outside the vault, so it is opt-in."""

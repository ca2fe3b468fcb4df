"""The daemon, and its socket: one JSON object per line each way, as `docs/protocol.md` says."""

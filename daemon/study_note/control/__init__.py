"""The control socket: one JSON object per line each way. `docs/protocol.md` describes it."""

VERSION = 1
MAX_LINE_BYTES = 1 << 20
# A client waits this long for a command that needs no model, and a later one is not obeyed.
PATIENCE_SECONDS = 8.0

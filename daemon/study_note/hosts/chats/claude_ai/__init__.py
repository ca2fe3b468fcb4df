"""Claude.ai, by its data export."""

from study_note.hosts.host import Host

HOST = Host(
    "claude-ai",
    __name__,
    label="Claude.ai",
    abilities={"export": "ChatsExport"},
    link="https://claude.ai/chat/{id}",
)

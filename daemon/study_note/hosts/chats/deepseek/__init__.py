"""DeepSeek's web chat, by its data export."""

from study_note.hosts.host import Host

HOST = Host(
    "deepseek",
    __name__,
    label="DeepSeek",
    abilities={"export": "DeepSeekExport"},
    link="https://chat.deepseek.com/a/chat/s/{id}",
)

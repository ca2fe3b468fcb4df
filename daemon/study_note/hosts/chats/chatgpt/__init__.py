"""ChatGPT, by its data export."""

from study_note.hosts.host import Host

HOST = Host(
    "chatgpt",
    __name__,
    label="ChatGPT",
    abilities={"export": "ChatGptExport"},
    link="https://chatgpt.com/c/{id}",
)

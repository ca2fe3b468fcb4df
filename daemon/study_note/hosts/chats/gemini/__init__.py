"""Gemini's web chat, by Google Takeout. Older files name no chat, so it links to all activity."""

from study_note.hosts.host import Host

HOST = Host(
    "gemini",
    __name__,
    label="Gemini",
    abilities={"export": "GeminiExport"},
    link="https://myactivity.google.com/product/gemini",
)

"""Gemini CLI. An extension's hook answers `/note`, and a headless `gemini` writes the notes."""

from study_note.hosts.host import Host
from study_note.text.messages import Message

HOST = Host(
    "gemini-cli",
    __name__,
    label="Gemini CLI",
    abilities={
        "source": "GeminiCliSource",
        "installer": "GeminiCliInstaller",
        "hook": "GeminiCliHook",
        "login": "GeminiCliLogin",
    },
    program="gemini",
    home_variable="GEMINI_CLI_HOME",
    default_home="~/.gemini",
    home_below=".gemini",
    private_vias=("gemini-cli",),
    resume="gemini --resume",
    first_step=Message("setup.type_note_on", title="Gemini CLI"),
)

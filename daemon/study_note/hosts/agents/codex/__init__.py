"""Codex. Commands come from its shell or from a prompt hook, and `codex exec` writes the notes."""

from study_note.hosts.host import Host
from study_note.text.messages import Message

HOST = Host(
    "codex",
    __name__,
    label="Codex",
    abilities={
        "source": "CodexSource",
        "installer": "CodexInstaller",
        "hook": "CodexHook",
        "login": "CodexLogin",
        "extensions": "CodexExtensions",
    },
    program="codex",
    home_variable="CODEX_HOME",
    default_home="~/.codex",
    more_variables=("CODEX_CA_CERTIFICATE",),
    private_vias=("codex-hook",),
    resume="codex resume",
    first_step=Message("codex.first_step"),
    optional_parts={"codex_hook": "Let Codex take `note on` as a prompt. A no is remembered."},
    session_variable="CODEX_THREAD_ID",
    spellings={"codex": "!study-note", "codex-hook": "note"},
)

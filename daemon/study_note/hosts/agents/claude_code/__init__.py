"""Claude Code. A plugin's hook answers `/note`, and `claude -p` writes the notes."""

from study_note.hosts.host import Host
from study_note.text.messages import Message

HOST = Host(
    "claude-code",
    __name__,
    label="Claude Code",
    abilities={
        "source": "ClaudeSource",
        "installer": "ClaudeInstaller",
        "hook": "ClaudeHook",
        "login": "ClaudeLogin",
        "extensions": "ClaudeExtensions",
    },
    program="claude",
    home_variable="CLAUDE_CONFIG_DIR",
    default_home="~/.claude",
    private_vias=("claude-code",),
    resume="claude --resume",
    first_step=Message("claude_code.first_step"),
    optional_parts={
        "status_line": "Show in Claude Code's status line what was saved, unless you have one. "
        "A no is remembered."
    },
)

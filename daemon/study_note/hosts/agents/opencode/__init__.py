"""OpenCode. A plugin gives the `/note` command, and its own program writes the notes."""

from study_note.hosts.host import Host
from study_note.text.messages import Message

HOST = Host(
    "opencode",
    __name__,
    label="OpenCode",
    abilities={
        "source": "OpenCodeSource",
        "installer": "OpenCodeInstaller",
        "hook": "OpenCodeHook",
        "login": "OpenCodeLogin",
    },
    program="opencode",
    home_variable="XDG_DATA_HOME",
    default_home="~/.local/share/opencode",
    home_below="opencode",
    more_variables=("XDG_CONFIG_HOME", "OPENCODE_CONFIG", "OPENCODE_DB"),
    private_vias=("opencode",),
    resume="opencode --session",
    first_step=Message("setup.type_note_on", title="OpenCode"),
)

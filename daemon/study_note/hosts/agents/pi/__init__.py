"""pi. An extension gives the `/note` command, and `pi -p` writes the notes."""

from study_note.hosts.host import Host
from study_note.text.messages import Message

HOST = Host(
    "pi",
    __name__,
    label="pi",
    abilities={
        "source": "PiSource",
        "installer": "PiInstaller",
        "hook": "PiHook",
        "login": "PiLogin",
    },
    program="pi",
    home_variable="PI_CODING_AGENT_DIR",
    default_home="~/.pi/agent",
    private_vias=("pi",),
    resume="pi --session",
    first_step=Message("setup.type_note_on", title="pi"),
)

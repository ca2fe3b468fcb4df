"""DeepSeek Harness. A bridge inside it gives the `/note` command, and lends us its model."""

from study_note.hosts.host import Host
from study_note.text.messages import Message

HOST = Host(
    "dsh",
    __name__,
    label="DeepSeek Harness",
    abilities={
        "source": "DshSource",
        "installer": "DshInstaller",
        "login": "DshLogin",
        "extensions": "DshExtensions",
        "demo": "DshDemoLog",
    },
    program="dsh",
    home_variable="DSH_HOME",
    default_home="~/.dsh",
    first_step=Message("dsh.first_step"),
    optional_parts={
        "dsh_panel": "Add a panel and a settings section to dsh's web page. A no is remembered."
    },
    relays=True,
)

"""An answer from anywhere, which the person copied and gave to `save`."""

from study_note.hosts.host import Host

HOST = Host("clipboard", __name__, label="", abilities={})

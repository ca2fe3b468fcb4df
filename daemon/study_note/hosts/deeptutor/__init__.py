"""DeepTutor. It has no note command and lends no model, but takes notes into a notebook."""

from study_note.hosts.host import Host
from study_note.text.messages import Message

HOST = Host(
    "deeptutor",
    __name__,
    label="DeepTutor",
    abilities={"source": "DeepTutorSource", "archive": "NotebookArchive"},
    program="deeptutor",
    home_variable="DEEPTUTOR_HOME",
    default_home="~/.deeptutor",
    first_step=Message("deeptutor.first_step"),
)

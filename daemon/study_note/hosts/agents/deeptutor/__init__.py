"""DeepTutor. It has no note command and no login for us, but stores notes and offers tools."""

from study_note.hosts.host import Host
from study_note.text.messages import Message

HOST = Host(
    "deeptutor",
    __name__,
    label="DeepTutor",
    abilities={
        "source": "DeepTutorSource",
        "archive": "DeepTutorArchive",
        "companion": "DeepTutorCompanion",
    },
    program="deeptutor",
    home_variable="DEEPTUTOR_HOME",
    default_home="~/.deeptutor",
    first_step=Message("deeptutor.first_step"),
)

"""`study-note run`. What it loads stays in memory all day, so it does without typer and rich."""

import sys

from study_note.config.places import Places
from study_note.system import native


def serve() -> None:
    native.use_one_heap()
    # structlog loads these if it can, for features that we do not use.
    withheld = {"rich", "greenlet"} - sys.modules.keys()
    sys.modules.update(dict.fromkeys(withheld))  # type: ignore[arg-type]
    from study_note.system import logs

    for name in withheld:
        del sys.modules[name]
    from study_note.control import daemon

    logs.configure(quiet=False)
    daemon.run(Places())

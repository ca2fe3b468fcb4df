"""`study-note run`. What it loads stays in memory all day, so it does without typer and rich."""

import sys

from study_note.config.places import Places
from study_note.system import native


def serve() -> None:
    native.use_one_heap()
    # structlog and shutil load these if they can, for features that we do not use.
    withheld = {"rich", "greenlet", "bz2", "lzma"} - sys.modules.keys()
    sys.modules.update(dict.fromkeys(withheld))  # type: ignore[arg-type]
    import shutil  # noqa: F401

    from study_note.system import logs

    for name in withheld:
        del sys.modules[name]
    from study_note.control import daemon

    logs.configure(quiet=False)
    daemon.run(Places())

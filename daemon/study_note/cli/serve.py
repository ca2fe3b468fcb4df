"""`study-note run`. What it loads stays in memory all day, so it does without typer and rich."""

import sys

from study_note.config.places import Places
from study_note.system import native


def serve() -> None:
    native.use_one_heap()
    # structlog loads rich if it can, for a renderer that we do not use.
    was_loaded = sys.modules.setdefault("rich", None)  # type: ignore[arg-type]
    from study_note.system import logs

    if not was_loaded:
        del sys.modules["rich"]
    from study_note.control import daemon

    logs.configure(quiet=False)
    daemon.run(Places())

"""`study-note run`. What it loads stays in memory all day, so it does without typer and rich."""

import ctypes
import sys
from contextlib import suppress

from study_note.config.places import Places

_M_ARENA_MAX = -8


def serve() -> None:
    # glibc gives each thread a heap of its own, and each would keep an index's worth for good.
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    # structlog loads rich if it can, for a renderer that we do not use.
    was_loaded = sys.modules.setdefault("rich", None)  # type: ignore[arg-type]
    from study_note.system import logs

    if not was_loaded:
        del sys.modules["rich"]
    from study_note.recorder import daemon

    logs.configure(quiet=False)
    daemon.run(Places())

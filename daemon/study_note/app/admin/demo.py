"""The real daemon records a made-up conversation, all inside one folder."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from study_note.config.places import Places
from study_note.hosts import every_host
from study_note.hosts.contracts.demo import DemoLog
from study_note.service import client
from study_note.system.files import make_private_folder
from study_note.text.errors import StudyNoteError

_DIALOGUE = (
    (
        "Why is a list a risky default argument in Python?",
        "A default value is built once, when `def` runs, so every call shares the same list. "
        "Whatever one call appends, the next call finds there.\n\n"
        "```python\ndef add(item, basket=[]):\n    basket.append(item)\n    return basket\n\n"
        "add(\"egg\")   # ['egg']\nadd(\"milk\")  # ['egg', 'milk']\n```",
    ),
    (
        "How do I avoid that?",
        "Default to `None`, and build the list inside the function.\n\n"
        "```python\ndef add(item, basket=None):\n    basket = [] if basket is None else basket\n"
        "    basket.append(item)\n    return basket\n```",
    ),
    ("Thanks!", "You're welcome."),
    (
        "How many steps does binary search need?",
        "At most $\\lfloor \\log_2 n \\rfloor + 1$, because each comparison halves what is left. "
        "A million sorted items take no more than 20.",
    ),
)
_STARTUP_SECONDS = 60


def record_demo(folder: Path, typed: Callable[[str], None]) -> tuple[Path, Path]:
    """Record the demo, and return its vault and note. `typed` is called with each user input."""
    places, vault = Places(folder / "daemon"), folder / "notes"
    conversation: DemoLog = every_host(offering="demo")[0].load("demo")(folder)

    def tell(word: str, argument: str = "") -> client.Line:
        address = conversation.log.address()
        reply = client.send(
            client.request(word, argument, via="demo", wait=True, **address), places
        )
        if not reply["ok"]:
            raise StudyNoteError("verbatim", en=reply["text"], zh=reply["text"])
        return reply

    with _daemon(places, vault):
        typed("/note on python")
        tell("on", "python")
        for question, answer in _DIALOGUE:
            typed(question)
            conversation.add_turn(question, answer)
            tell("sync")
        note = Path(tell("status")["data"]["conversations"][0]["note"])
        tell("off")
    return vault, note


def variables_for(folder: Path) -> dict[str, str]:
    """Return the environment variables that make any command work on the demo's files."""
    home, notes = str(folder / "daemon"), str(folder / "notes")
    return {
        "STUDY_NOTE_HOME": home,
        "STUDY_NOTE_NOTES_DIR": notes,
        "STUDY_NOTE_PROVIDER": "offline",
    }


@contextmanager
def _daemon(places: Places, notes: Path) -> Iterator[None]:
    inherited = {k: v for k, v in os.environ.items() if not k.upper().startswith("STUDY_NOTE_")}
    environment = inherited | variables_for(notes.parent) | {"PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-P", "-m", "study_note", "run"]
    make_private_folder(places.state)
    with (output := places.state / "daemon.log").open("wb") as file:
        process = subprocess.Popen(command, env=environment, stdout=file, stderr=file)
    try:
        deadline = time.monotonic() + _STARTUP_SECONDS
        while "event=ready" not in output.read_text():
            if process.poll() is not None or time.monotonic() > deadline:
                raise StudyNoteError("demo.no_daemon", output=output.read_text())
            time.sleep(0.05)
        yield
    finally:
        process.terminate()
        process.wait()

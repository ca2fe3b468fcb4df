"""`study-note demo`: the real daemon records a made-up dsh conversation, all inside one folder."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.markdown import Markdown
from rich.rule import Rule

from study_note.config.places import Places
from study_note.domain.values import Conversation
from study_note.hosts.contract import Log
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


def play(folder: Path) -> None:
    console, places, notes = Console(highlight=False), Places(folder / "daemon"), folder / "notes"
    session = f"demo-{uuid.uuid4().hex[:8]}"
    log = Log(
        Conversation("dsh", session), folder / f"dsh/sessions/demo/{session}/session.v4.jsonl"
    )
    make_private_folder(log.path.parent)
    _append(log, [{"type": "session", "version": 4, "id": session}])

    def tell(word: str, argument: str = "") -> client.Line:
        request = client.request(word, argument, via="demo", wait=True, **log.address())
        if not (reply := client.send(request, places))["ok"]:
            raise StudyNoteError(reply["text"])
        return reply

    with _daemon(places, notes):
        console.print("> /note on python", style="bold")
        tell("on", "python")
        for number, (question, answer) in enumerate(_DIALOGUE, 1):
            console.print(f"> {question}", style="bold", markup=False)
            _append(log, _turn(number, question, answer))
            tell("sync")
        note = Path(tell("status")["data"]["conversations"][0]["note"])
        tell("off")

    for path in (note, notes / "README.md"):
        console.print("", Rule(str(path.relative_to(notes))))
        console.print(Markdown(path.read_text(encoding="utf-8"), hyperlinks=True))
    print(f"\nThe note and the index stay in {notes}")
    print("No model was used: `offline` only arranges the answers' own words.")
    print("To record your own conversations: study-note setup")


@contextmanager
def _daemon(places: Places, notes: Path) -> Iterator[None]:
    inherited = {k: v for k, v in os.environ.items() if not k.upper().startswith("STUDY_NOTE_")}
    environment = inherited | {
        "STUDY_NOTE_HOME": str(places.state),
        "STUDY_NOTE_NOTES_DIR": str(notes),
        "STUDY_NOTE_PROVIDER": "offline",
        "PYTHONDONTWRITEBYTECODE": "1",
    }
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


def _turn(number: int, question: str, answer: str) -> list[dict[str, object]]:
    def message(role: str, text: str, kind: str) -> dict[str, object]:
        content = [{"type": "text", "text": text}]
        return {"id": f"{role}-{number}", "content": content, "source": {"kind": kind}}

    events = {
        "turn/start": {"turn": number},
        "user/message": message("user", question, "user"),
        "assistant/message": {"turn": number, "message": message("assistant", answer, "model")},
        "turn/end": {"turn": number, "reason": {"kind": "completed"}},
    }
    return [
        {"type": kind, "seq": seq, "time": time.time_ns() // 10**6, "data": data}
        for seq, (kind, data) in enumerate(events.items(), 4 * (number - 1))
    ]


def _append(log: Log, records: list[dict[str, object]]) -> None:
    with log.path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)

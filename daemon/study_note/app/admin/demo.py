"""The real daemon records a few made-up conversations, all inside one folder.

`demo_course.json` holds each turn with the reply that a model gave to the daemon's request for it.
The demo plays the part of a host's bridge, and hands those replies back.
"""

from __future__ import annotations

import asyncio
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from study_note.config.places import Places
from study_note.hosts import every_host
from study_note.hosts.contracts.demo import DemoLog
from study_note.service import client
from study_note.system import native
from study_note.system.files import make_private_folder
from study_note.system.threads import cancel
from study_note.text.errors import StudyNoteError

Course = list[list[dict[str, Any]]]  # conversations of turns: `question`, `answer` and `reply`

_ENDPOINT, _TOPIC = "demo", "statistics"
_STARTUP_SECONDS = 60


def record_demo(folder: Path, typed: Callable[[str], None]) -> tuple[Path, list[Path]]:
    """Record the course, and return its vault and notes. `typed` is called with each input."""
    places, vault = Places(folder / "daemon"), folder / "notes"
    if vault.exists() and any(vault.iterdir()):
        raise StudyNoteError("demo.not_empty", vault=vault)
    course: Course = json.loads(files(__package__).joinpath("demo_course.json").read_bytes())

    async def record() -> list[Path]:
        connection = client.connect(places, client.PATIENCE_SECONDS)
        reader, writer = await native.as_streams(connection, client.MAX_LINE_BYTES)
        writer.write(client.encode(client.request("relay", endpoint=_ENDPOINT)))
        await reader.readline()
        replaying = asyncio.create_task(_replay(course, reader, writer))
        try:
            return [
                await asyncio.to_thread(_hold, turns, folder, places, typed) for turns in course
            ]
        finally:
            await cancel([replaying])
            writer.close()

    with _daemon(places, vault):
        return vault, asyncio.run(record())


def _hold(
    turns: list[dict[str, Any]], folder: Path, places: Places, typed: Callable[[str], None]
) -> Path:
    """Play one conversation with recording on, and return its note."""
    conversation: DemoLog = every_host(offering="demo")[0].load("demo")(folder)
    fields = {"via": "demo", "wait": True, "endpoint": _ENDPOINT, **conversation.log.address()}

    def tell(word: str, argument: str = "") -> client.Line:
        reply = client.send(client.request(word, argument, **fields), places)
        if not reply["ok"]:
            raise StudyNoteError("verbatim", en=reply["text"], zh=reply["text"])
        return reply

    typed(f"/note on {_TOPIC}")
    tell("on", _TOPIC)
    for turn in turns:
        typed(turn["question"])
        conversation.add_turn(turn["question"], turn["answer"])
        tell("sync")
    note = Path(tell("status")["data"]["conversations"][0]["note"])
    tell("off")
    return note


async def _replay(
    course: Course, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    """Answer each of the daemon's requests with the reply that was recorded for its turn."""
    replies = {turn["question"]: turn.get("reply") for turns in course for turn in turns}
    async for line in reader:
        if (request := json.loads(line))["type"] != "request":
            continue
        message = json.loads(request["user"])
        reply = dict(replies[message["question"]] or {"action": "skip"})
        if reply["action"] == "update":  # ids differ in each run, so a section's place was stored
            reply["section_id"] = message["sections"][reply["section_id"]]["id"]
        for answer in (
            {"type": "text", "text": json.dumps(reply)},
            {"type": "finish", "reason": "stop"},
        ):
            writer.write(client.encode({"id": request["id"], **answer}))


def variables_for(folder: Path) -> dict[str, str]:
    """Return the environment variables that make any command work on the demo's files."""
    home, notes = str(folder / "daemon"), str(folder / "notes")
    return {"STUDY_NOTE_HOME": home, "STUDY_NOTE_NOTES_DIR": notes}


@contextmanager
def _daemon(places: Places, notes: Path) -> Iterator[None]:
    inherited = {k: v for k, v in os.environ.items() if not k.upper().startswith("STUDY_NOTE_")}
    environment = inherited | variables_for(notes.parent) | {"PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-P", "-m", "study_note", "run"]
    make_private_folder(places.state)
    with (output := places.log).open("wb") as file:
        process = subprocess.Popen(command, env=environment, stdout=file, stderr=file)
    try:
        deadline = time.monotonic() + _STARTUP_SECONDS
        while "event=ready" not in output.read_text("utf-8", "replace"):
            if process.poll() is not None or time.monotonic() > deadline:
                raise StudyNoteError("demo.no_daemon", output=output.read_text("utf-8", "replace"))
            time.sleep(0.05)
        yield
    finally:
        process.terminate()
        process.wait()

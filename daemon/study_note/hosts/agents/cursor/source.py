"""Cursor: `<home>/projects/<project>/agent-transcripts/<id>/<id>.jsonl`."""

from __future__ import annotations

import glob
from collections.abc import Iterator
from pathlib import Path

from study_note.domain.values import Conversation
from study_note.hosts.agents.cursor.reader import BEFORE_ANY_PROMPT, CursorTail, prompts_in
from study_note.hosts.contracts.source import MISSHAPEN, Beginning, LiveSource, Log, Preview
from study_note.hosts.reading.jsonl import leading_records, text_of


class CursorSource(LiveSource):
    telling_length = 8

    def recognise(self, path: Path) -> list[Log]:
        """Recognise a transcript by a user query. The id is the file's name: no line has one."""
        for record in leading_records(path, limit=256 << 10):
            if record.keys() == {"role", "message"} and _has_a_query(record["message"]):
                subagent = path.parent.name == "subagents"
                return [Log(Conversation(self.name, path.stem), path, subagent)]
        return []

    def logs(self) -> Iterator[Log]:
        return (Log(Conversation(self.name, path.stem), path) for path in self._transcripts("*"))

    def locate(self, conversation: Conversation, hint: Path | None) -> Log | None:
        if hint and hint.is_file():
            return Log(conversation, hint)
        path = next(self._transcripts(glob.escape(conversation.id)), None)
        return Log(conversation, path) if path else None

    def signs_of_life(self, path: Path) -> list[Path]:
        if path.exists():
            return [path, path.parent]
        # The transcript may appear in any project, in a folder that is made just before it.
        projects = list(self.home.glob("projects/*/"))
        folders = [project / "agent-transcripts" for project in projects]
        return [self.home, self.home / "projects", *projects, *folders] + [
            own for folder in folders if (own := folder / path.stem).exists()
        ]

    def tail(self, log: Log, cursor: str = "") -> CursorTail:
        return CursorTail(log.path, cursor)

    def end_cursor(self, log: Log) -> str:
        prompts = prompts_in(log.path)
        return prompts[-1].id if prompts else BEFORE_ANY_PROMPT

    def fits(self, log: Log, cursor: str) -> bool:
        return cursor in (BEFORE_ANY_PROMPT, *(prompt.id for prompt in prompts_in(log.path)))

    def preview(self, log: Log) -> Preview:
        prompts = prompts_in(log.path)
        return Preview(question=prompts[0].question if prompts else "")

    def beginning(self, log: Log) -> Beginning | None:
        prompts = prompts_in(log.path)
        return Beginning("", prompts[0].began_at) if prompts else None

    def _transcripts(self, name: str) -> Iterator[Path]:
        for pattern in (f"{name}/{name}.jsonl", f"{name}.jsonl"):
            yield from self.home.glob(f"projects/*/agent-transcripts/{pattern}")


def _has_a_query(message: dict[str, str]) -> bool:
    try:
        return "<user_query>" in text_of(message["content"])
    except MISSHAPEN:
        return False

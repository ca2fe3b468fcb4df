"""Claude Code: `$CLAUDE_CONFIG_DIR/projects/<project>/<session>.jsonl`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from study_note.domain.values import Conversation
from study_note.hosts.agents.claude_code.reader import ClaudeParser
from study_note.hosts.contracts.source import Beginning, Log, changed_since
from study_note.hosts.reading.jsonl import JsonlSource, Record, leading_records, seconds

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_BOOKKEEPING = ("queue-operation", "permission-mode", "last-prompt", "ai-title", "custom-title")


class ClaudeSource(JsonlSource):
    telling_length = 8

    def recognise(self, path: Path) -> list[Log]:
        session = ""
        for record in leading_records(path, limit=256 << 10):
            if _is_claude_codes(record):
                session = record["sessionId"]
                if record.get("isSidechain"):  # its session id is its parent's
                    agent = Conversation(self.name, f"agent-{record.get('agentId')}")
                    return [Log(agent, path, subagent=True)]
                if "uuid" in record:
                    break
        # A copied history can still carry the id of the session that it came from.
        own = path.stem if _UUID.fullmatch(path.stem) else session
        return [Log(Conversation(self.name, own), path)] if session else []

    def logs(self) -> Iterator[Log]:
        for path in self.home.glob("projects/*/*.jsonl"):
            if not path.name.startswith("agent-"):
                yield Log(Conversation(self.name, path.stem), path)

    def locate(self, conversation: Conversation, hint: Path | None) -> Log | None:
        if hint and hint.is_file():
            return Log(conversation, hint)
        # /cd moves the file to another project's folder.
        roots = [hint.parent.parent] if hint else []
        folders = (
            folder for root in (*roots, self.home / "projects") for folder in root.glob("*/")
        )
        paths = (folder / f"{conversation.id}.jsonl" for folder in folders)
        return next((Log(conversation, path) for path in paths if path.is_file()), None)

    def beginning(self, log: Log) -> Beginning | None:
        times = []
        for record in leading_records(log.path, limit=8 << 20):
            if "timestamp" in record:
                times.append(seconds(record["timestamp"]))
                if "cwd" in record:
                    return Beginning(record["cwd"], min(times))
        return None

    def starting_places(self, since: float) -> list[Path]:
        return [self.home / "projects", *self.home.glob("projects/*/")]

    def logs_at(self, place: Path, since: float) -> Iterator[Log]:
        for path in changed_since(place, since, ".jsonl"):
            yield Log(Conversation(self.name, path.stem), path)

    def parser(self, log: Log) -> ClaudeParser:
        return ClaudeParser(log.conversation.id)


def _is_claude_codes(record: Record) -> bool:
    """Whether a record is Claude Code's. Other logs also have a `sessionId` and a `type`."""
    match record:
        case {"type": "user" | "assistant", "uuid": str(), "message": {"content": _}}:
            pass
        case {"type": "attachment", "uuid": str(), "attachment": dict()}:
            pass
        case {"type": "system", "uuid": str(), "subtype": "informational" | "local_command"}:
            pass
        case _ if record.get("type") not in _BOOKKEEPING:
            return False
    return isinstance(record.get("sessionId"), str)

"""DeepSeek Harness: `$DSH_HOME/sessions/<project>/<session>/session.v4.jsonl.zstd`."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from pathlib import Path

from study_note.edits import Edit, Kit
from study_note.hosts.contract import Log, LogError
from study_note.hosts.dsh.reader import FORMATS, DshParser
from study_note.hosts.jsonl import JsonlHost, Record, leading_records
from study_note.values import Conversation

_LOG_NAME = re.compile(r"session(?:\.v(\d+))?\.jsonl(?:\.zstd)?")


class Dsh(JsonlHost):
    name = "dsh"
    label = "DeepSeek Harness"
    program = "dsh"
    first_step = "In dsh, type /note on and ask something."
    reuses_blank = True
    home_variable = "DSH_HOME"
    default_home = "~/.dsh"

    def recognise(self, path: Path) -> list[Log]:
        if not (header := _header(path)):
            return []
        subagent = header.get("origin") == "subagent"
        return [Log(Conversation(self.name, header["id"]), path, subagent)]

    def logs(self) -> Iterator[Log]:
        for folder in self.home.glob("sessions/*/*/"):
            if path := _newest_log(folder):
                # dsh writes an odd character of an id as ~XXXX in the folder's name.
                session = re.sub("~([0-9A-Fa-f]{4})", lambda m: chr(int(m[1], 16)), folder.name)
                yield Log(Conversation(self.name, session), path)

    def locate(self, conversation: Conversation, hint: Path | None) -> Log | None:
        # Resuming an older format writes a new file beside the old one, which stays.
        if hint and _LOG_NAME.fullmatch(hint.name) and (newest := _newest_log(hint.parent)):
            header = _header(newest)
            if not header or header["id"] == conversation.id:
                hint = newest
        return super().locate(conversation, hint)

    def parser(self, log: Log) -> DshParser:
        header = _header(log.path)
        if header.get("id") != log.conversation.id:
            raise LogError(
                f"{log.path} does not begin with this conversation's dsh header. "
                "Restore the file, or upgrade study-note if dsh was upgraded.",
                f"{log.path} 的开头不是本对话的 dsh 文件头。请恢复该文件；若 dsh 已升级，"
                "请升级 study-note。",
            )
        if (version := header.get("version")) not in FORMATS:
            raise LogError(
                f"{log.path} has dsh log format {version}; this version reads 0, 3 and 4. "
                "Upgrade study-note.",
                f"{log.path} 的 dsh 日志格式为 {version}，当前只支持 0、3、4。请升级 study-note。",
            )
        return DshParser(header)

    def edits(self, kit: Kit | None) -> list[Edit]:
        from study_note.hosts.dsh.install import edits

        return edits(self.home, kit)

    def blank_until(self, log: Log) -> float:
        for record in leading_records(log.path, limit=8 << 20):
            if record.get("type") == "turn/start":
                return float(record.get("time", 0)) / 1000
        return math.inf


def _header(path: Path) -> Record:
    first = next(leading_records(path, limit=1024), {})
    return first if first.get("type") == "session" and isinstance(first.get("id"), str) else {}


def _newest_log(folder: Path) -> Path | None:
    ranked = [
        (int(match[1] or 0), path.stat().st_mtime_ns, path)
        for path in folder.glob("session*")
        if (match := _LOG_NAME.fullmatch(path.name))
    ]
    return max(ranked)[2] if ranked else None

"""`claude -p`, with tools, hooks, attachments and persistence off."""

from __future__ import annotations

import json
import re
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from study_note.providers.contract import Collector, Transient, Unreachable, failure_for
from study_note.providers.program import Ended, HostProgram, envelope_limit
from study_note.values import Reply, Request, Usage

_SWITCHES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # else an @path in the text is read and sent
    "CLAUDE_CODE_MAX_RETRIES": "0",  # the daily limit counts our attempts, so we do the retrying
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_EFFORT_LEVEL": "low",
    "MAX_THINKING_TOKENS": "0",
}
_NO_CONNECTION = re.compile(
    "connection ?refused|ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(NET|HOST)UNREACH|FailedToOpenSocket",
    re.I,
)


class ClaudeProgram(HostProgram):
    host, title, command, default_home = "claude-code", "Claude Code", "claude", "~/.claude"
    help_words = ("--help",)
    isolation_flags = (
        *("--safe-mode", "--strict-mcp-config", "--disable-slash-commands"),
        *("--no-session-persistence", "--tools"),
    )

    def routing_environment(self) -> Mapping[str, str]:
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            own = json.loads((self.home / "settings.json").read_bytes())["env"]
            return self.environment | {name: str(value) for name, value in own.items()}
        return self.environment

    async def prepare(self) -> None:
        await super().prepare()
        # The log's own word counts too: consent may have come from another terminal.
        gateway = self.routing_environment().get("ANTHROPIC_BASE_URL", "")
        has_gateway = gateway.rstrip("/") not in ("", "https://api.anthropic.com")
        if self.provider and has_gateway != (self.provider == "customEndpoint"):
            raise self.other_endpoint("ANTHROPIC_BASE_URL")

    async def check(self) -> None:
        await self.prepare()
        if (await self.query("auth", "status")).code:
            raise self.signed_out()

    async def complete(self, request: Request) -> Reply:
        self.environment |= _SWITCHES | {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(request.max_tokens)}
        # The same JSON, in case a version ignores the switch for attachments.
        text = re.sub(r"(?<![A-Za-z0-9])@", r"\\u0040", request.user)
        with tempfile.TemporaryDirectory(prefix="study-note-") as folder:
            (system := Path(folder, "system.md")).write_text(request.system, encoding="utf-8")
            words = [
                *("-p", *self.isolation_flags, "", "--system-prompt-file", str(system)),
                *(f"--model={self.model}", "--max-turns", "1", "--output-format", "json"),
            ]
            ended = await self.run(words, text, folder, envelope_limit(request))
        return self._read(ended, request)

    def _read(self, ended: Ended, request: Request) -> Reply:
        try:
            envelope: dict[str, Any] = json.loads(ended.output)
            said, usage = str(envelope.get("result", "")), envelope.get("usage") or {}
        except (ValueError, AttributeError):
            if flag := re.search(r"unknown option '?([\w-]+)", ended.complaint):
                raise self.cannot_isolate(flag[1]) from None
            raise Transient(f"Claude Code ended with code {ended.code} and no result.") from None
        reply = Collector(request)
        read = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        reply.usage = Usage(sum(usage.get(k, 0) for k in read), usage.get("output_tokens", 0))
        # After max_tokens the host asks again, and its result is then only the last piece.
        if "output token maximum" in said and envelope.get("is_error"):
            reason = "max_tokens"
        elif ended.code or envelope.get("is_error"):
            raise self._failure(said, envelope.get("api_error_status"))
        else:
            reply.add(said)
            reason = envelope.get("stop_reason", "end_turn")
        return reply.finish(reason, success="end_turn", out_of_tokens=("max_tokens",))

    def _failure(self, said: str, status: int | None) -> Exception:
        if re.search(r"hit your .{0,20}limit|limit reached", said, re.I):
            return failure_for(402, said, self.title, self.sign_in)
        if status:
            return failure_for(status, said, self.title, self.sign_in)
        if "logged in" in said or "/login" in said:
            return self.signed_out()
        if _NO_CONNECTION.search(said):
            return Unreachable(
                "Claude Code cannot reach its model. Turns wait until it can.",
                "Claude Code 无法连接其模型。恢复之前各轮会等待。",
            )
        return Transient(
            f"Claude Code failed ({said[:200]}).", f"Claude Code 失败（{said[:200]}）。"
        )

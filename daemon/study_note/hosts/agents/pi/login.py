"""`pi -p`, with no tools, extensions, context files or saved session."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from study_note.domain.provider import Collector, Unreachable
from study_note.domain.values import Reply, Request, Usage
from study_note.hosts.agents.pi.hook import VARIABLES
from study_note.hosts.reading.jsonl import text_of
from study_note.hosts.running.jsonc import settings_in
from study_note.hosts.running.program import (
    ProcessResult,
    ProgramLogin,
    envelope_limit,
    json_lines,
    request_folder,
)
from study_note.hosts.running.variables import account_of

_CHECK = Path(__file__).with_name("check_endpoint.js")


class PiLogin(ProgramLogin):
    variables = VARIABLES
    help_words = ("--no-extensions", "--help")
    isolation_flags = (
        *("--no-session", "--no-tools", "--no-extensions", "--no-mcp", "--no-skills"),
        *("--no-prompt-templates", "--no-context-files", "--no-approve"),
    )
    has_many_providers = True

    def account_variables(self) -> Sequence[str]:
        return account_of(self.provider)

    def variables_in(self, folder: str) -> Mapping[str, str]:
        expected = {
            "provider": self.provider,
            "model": self.model,
            "urls": self.consented_urls or {},
            "mayUseSubscription": self.may_use_subscription,
        }
        return {"PI_OFFLINE": "1", "STUDY_NOTE_ROUTE": json.dumps(expected)}

    async def prepare(self) -> None:
        await super().prepare()
        if self.provider == "anthropic" and self._has_a_plans_login():
            self.refuse_subscription("anthropic")

    def _has_a_plans_login(self) -> bool:
        """Whether pi's Anthropic login is a subscription, checked before a request is counted.

        A key that comes from a command is not seen here. Our extension checks that one.
        """
        with suppress(OSError, ValueError, LookupError, TypeError):
            stored = settings_in(self.home / "auth.json")["anthropic"]
            return stored["type"] == "oauth" or str(stored["key"]).startswith("sk-ant-oat")
        return bool(self.environment.get("ANTHROPIC_OAUTH_TOKEN"))

    def is_reason_to_stop(self, line: bytes) -> bool:
        """Stop when the turn ends: pi would retry, and the daily limit counts only our attempts."""
        return line.startswith(b'{"type":"turn_end"')

    async def complete(self, request: Request) -> Reply:
        model = f"{self.provider}/{self.model}" if self.provider else self.model
        with request_folder() as folder:
            (system := Path(folder, "system.md")).write_text(request.system, encoding="utf-8")
            words = [
                *("-p", "--mode", "json", *self.isolation_flags, "--extension", str(_CHECK)),
                *(("--provider", self.provider) if self.provider else ()),
                *("--model", self.model, "--thinking", "off", "--system-prompt", str(system)),
                *("--append-system-prompt", ""),  # or the person's own is sent
            ]
            # pi's events repeat the request and wrap each piece of the reply, so allow more.
            limit = 8 * envelope_limit(request)
            return self._read(await self.run(words, request.user, folder, limit), request, model)

    def _read(self, ended: ProcessResult, request: Request, model: str) -> Reply:
        for event in json_lines(ended.output):
            match event:
                case {"type": "other_endpoint"}:
                    raise self.other_endpoint("baseUrl")
                case {"type": "other_model"}:
                    raise Unreachable("program.unknown_model", title=self.title, model=model)
                case {"type": "subscription"}:
                    raise self.on_subscription("anthropic")
                case {"type": "message_end", "message": {"stopReason": "error"} as message}:
                    said = str(message.get("errorMessage", ""))
                    status = re.match(r"(?:[^\d{]*\()?([3-5]\d\d)\b", said)
                    raise self.failure(said, int(status[1]) if status else None)
                case {"type": "message_end", "message": {"role": "assistant"} as message}:
                    reply, usage = Collector(request), message.get("usage", {})
                    read = sum(usage.get(kind, 0) for kind in ("input", "cacheRead", "cacheWrite"))
                    reply.usage = Usage(read, usage.get("output", 0))
                    reply.add(text_of(message["content"]))
                    reason = message["stopReason"]
                    return reply.finish(reason, success="stop", out_of_tokens=("length",))
        if re.search("Model .* not found|Unknown provider|is ambiguous", ended.complaint):
            raise Unreachable("program.unknown_model", title=self.title, model=model)
        raise self.failure(ended.complaint.strip(), None)

"""OpenCode 1: `opencode run`, with no tools, plugins, servers, instructions or saved session."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from study_note.domain.provider import Collector
from study_note.domain.values import Reply, Request, Usage
from study_note.hosts.agents.opencode.common_login import CommonLogin
from study_note.hosts.agents.opencode.settings_v1 import with_secrets, without_hidden
from study_note.hosts.running.jsonc import settings_in
from study_note.hosts.running.program import (
    ProcessResult,
    envelope_limit,
    json_lines,
    request_folder,
)

_NO_TOOLS = {"permission": {"*": "deny"}}
_PROVIDER_LISTS = ("enabled_providers", "disabled_providers")
_LOGGED_FAILURE = re.compile(r'^timestamp=\S+ level=ERROR .*? error(?:\.error)?="(.*?[^\\])"', re.M)


class LoginV1(CommonLogin):
    version = 1
    isolation_flags = ("--pure", "--print-logs")
    complains_in_output = True  # only the log on stderr announces a retry

    def variables_in(self, folder: str) -> Mapping[str, str]:
        return {
            **super().variables_in(folder),
            "OPENCODE_DB": ":memory:",
            "OPENCODE_CONFIG_DIR": folder,  # keeps the person's AGENTS.md out
            "OPENCODE_DISABLE_EXTERNAL_SKILLS": "1",
            "npm_config_offline": "true",  # or it installs a package in that folder each time
        }

    def is_reason_to_stop(self, line: bytes) -> bool:
        """Stop after the first step or error.

        OpenCode would retry without end, and the daily limit counts only our own attempts.
        """
        return line.startswith((b'{"type":"step_finish"', b'{"type":"error"'))

    def warns_of_a_retry(self, line: bytes) -> bool:
        return line.startswith(b"timestamp=") and b'message="stream error"' in line

    async def prepare(self) -> None:
        await super().prepare()
        output = (await self.query("debug", "config", "--pure")).output
        try:
            self._settings: dict[str, Any] = json.JSONDecoder().raw_decode(output.lstrip())[0]
        except ValueError:
            raise self.cannot_isolate("`opencode debug config`") from None
        if self._has_a_plans_login():
            self.refuse_subscription(self.provider)
        shown = self._settings.get("provider", {}).get(self.provider, {})
        self._provider = with_secrets(shown, ["provider", self.provider], self.environment)
        self.require_same_provider(self._provider)

    def _has_a_plans_login(self) -> bool:
        with suppress(OSError, ValueError, LookupError, TypeError):
            kind = settings_in(self.home / "auth.json")[self.provider]["type"]
            return kind == "oauth" and self.provider in ("anthropic", "google")
        return False

    async def complete(self, request: Request) -> Reply:
        agent = {"mode": "primary", "prompt": request.system, **_NO_TOOLS}
        settings = {
            **_NO_TOOLS,  # for the default agent, which stands in if ours is refused
            "share": "disabled",
            "snapshot": False,
            "compaction": {"auto": False},
            "agent": {"study-note": agent},
            "mcp": {name: {"enabled": False} for name in self._settings.get("mcp", {})},
            "provider": {self.provider: without_hidden(self._provider)} if self._provider else {},
            **{key: self._settings[key] for key in _PROVIDER_LISTS if key in self._settings},
        }
        words = [
            *("run", *self.isolation_flags, "--log-level", "ERROR", "--format", "json"),
            *("--agent", "study-note", "--title", "note", f"--model={self.full_model}"),
        ]
        with request_folder() as folder:
            # `instructions` cannot be switched off, so no settings file of the person's is read.
            own = {
                **dict.fromkeys(["XDG_CONFIG_HOME", "OPENCODE_TEST_HOME"], folder),
                "OPENCODE_CONFIG": "",
                "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
                "OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX": str(request.max_tokens),
            }
            ended = await self.run(words, request.user, folder, envelope_limit(request), own)
        return self._read(ended, request)

    def _read(self, ended: ProcessResult, request: Request) -> Reply:
        logged = _LOGGED_FAILURE.findall(ended.output)
        if "ProviderModelNotFoundError" in "".join(logged):
            raise self.unknown_model()
        reply = Collector(request)
        for event in json_lines(ended.output):
            match event:
                case {"type": "text", "part": {"text": text}}:
                    reply.add(text)
                case {"type": "step_finish", "part": {"reason": reason, "tokens": tokens}}:
                    read = tokens.get("input", 0) + sum(tokens.get("cache", {}).values())
                    reply.usage = Usage(read, tokens.get("output", 0) + tokens.get("reasoning", 0))
                    reason = None if reason == "unknown" else reason
                    return reply.finish(reason, success="stop", out_of_tokens=("length",))
                case {"type": "error", "error": {"data": {"message": said} as details}}:
                    raise self.failure(str(said), details.get("statusCode"))
        said = logged[-1] if logged else ended.output.strip()[-200:]
        raise self.failure(said, None)

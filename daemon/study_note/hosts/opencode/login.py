"""`opencode run`, with no tools, plugins, servers, instructions or saved conversation."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from study_note.domain.provider import Collector, Unreachable
from study_note.domain.values import Reply, Request, Usage
from study_note.hosts.opencode.hook import VARIABLES
from study_note.hosts.program import Ended, ProgramLogin, envelope_limit, json_lines, request_folder
from study_note.hosts.variables import account_of, checksums

_NO_TOOLS = {"permission": {"*": "deny"}}
_LOGGED_FAILURE = re.compile(r'^timestamp=\S+ level=ERROR .*? error(?:\.error)?="(.*?[^\\])"', re.M)


class OpenCodeLogin(ProgramLogin):
    variables = VARIABLES
    not_inherited = ("OPENCODE", "OPENCODE_PID", "OPENCODE_CONFIG_CONTENT")
    help_words = ("run", "--help")
    isolation_flags = ("--pure", "--print-logs")
    complains_in_output = True  # only its log says that it is about to try again

    def account_variables(self) -> Sequence[str]:
        return account_of(self.provider)

    def variables_in(self, folder: str) -> Mapping[str, str]:
        switches = (
            "PROJECT_CONFIG",
            "CLAUDE_CODE",
            "EXTERNAL_SKILLS",
            "AUTOUPDATE",
            "MODELS_FETCH",
        )
        return {
            "OPENCODE_DB": ":memory:",
            "OPENCODE_CONFIG_DIR": folder,  # keeps the person's AGENTS.md out
            "npm_config_offline": "true",  # or it installs a package in that folder each time
            **{f"OPENCODE_DISABLE_{switch}": "1" for switch in switches},
        }

    def is_reason_to_stop(self, line: bytes) -> bool:
        """It repeats a failed request without end, and the daily limit counts only our attempts."""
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
        # A project's settings are off here, and may have sent this provider elsewhere.
        options = self._settings.get("provider", {}).get(self.provider, {}).get("options", {})
        ours = checksums(["baseURL"], options).get("baseURL")
        if self.consented_urls is not None and self.consented_urls.get(self.provider) != ours:
            raise self.other_endpoint("baseURL")

    async def complete(self, request: Request) -> Reply:
        model = f"{self.provider}/{self.model}" if self.provider else self.model
        agent = {"mode": "primary", "prompt": request.system, **_NO_TOOLS}
        settings = {
            **_NO_TOOLS,  # for the default agent, which stands in if ours is refused
            "share": "disabled",
            "snapshot": False,
            "compaction": {"auto": False},
            "agent": {"study-note": agent},
            "mcp": {name: {"enabled": False} for name in self._settings.get("mcp", {})},
        }
        self.environment |= {
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
            "OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX": str(request.max_tokens),
        }
        words = [
            *("run", *self.isolation_flags, "--log-level", "ERROR", "--format", "json"),
            *("--agent", "study-note", "--title", "note", f"--model={model}"),
        ]
        with request_folder() as folder:
            ended = await self.run(words, request.user, folder, envelope_limit(request))
        return self._read(ended, request, model)

    def _read(self, ended: Ended, request: Request, model: str) -> Reply:
        logged = _LOGGED_FAILURE.findall(ended.output)
        if "ProviderModelNotFoundError" in "".join(logged):
            raise Unreachable("program.unknown_model", title=self.title, model=model)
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

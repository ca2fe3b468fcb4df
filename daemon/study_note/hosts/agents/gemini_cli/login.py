"""A headless `gemini`, in a throwaway home that borrows only the login.

In its own home, it would save each request as a conversation, and send the person's GEMINI.md.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from study_note.domain.provider import Collector, Unreachable
from study_note.domain.values import Reply, Request, Usage
from study_note.hosts.agents.gemini_cli.variables import (
    AUTH_TYPE,
    CLOUD_ACCOUNT,
    HEADERS,
    VARIABLES,
    authentication_in,
)
from study_note.hosts.running.program import (
    ProcessResult,
    ProgramLogin,
    envelope_limit,
    json_lines,
    request_folder,
    variables_in_file,
    without_mentions,
)
from study_note.hosts.running.variables import GOOGLE_ACCOUNT
from study_note.system import native

_KEY_FILE = "gemini-credentials.json"
_GOOGLE_LOGIN_FILES = ("oauth_creds.json", "google_accounts.json")
_ISOLATION = {
    "tools": {"core": []},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "experimental": {"enableAgents": False},
    "context": {"includeDirectoryTree": False, "fileName": "none", "discoveryMaxDirs": 0},
    "general": {"maxAttempts": 1, "enableAutoUpdate": False},
    "privacy": {"usageStatisticsEnabled": False},
}
_GOOGLE_LOGIN = "oauth-personal"
_PRELOADED = json.dumps(str(Path(__file__).with_name("connect_errors.cjs")), ensure_ascii=False)
_NOT_SIGNED_IN = 41
# Gemini CLI exits with the HTTP status, of which some systems keep only the lowest byte.
_STATUS_OF_CODE = {status % 256: status for status in (400, 401, 402, 403, 404, 429, 500, 503)}


class GeminiCliLogin(ProgramLogin):
    variables = VARIABLES
    not_inherited = ("GEMINI_CLI", "GEMINI_SANDBOX")
    help_words = ("--help",)
    isolation_flags = ("--extensions", "--allowed-mcp-server-names")

    def routing_environment(self) -> Mapping[str, str]:
        """Return the environment, with defaults from the first `.env` that Gemini CLI reads."""
        for file in (self.home / ".env", self.home.parent / ".env"):
            if file.is_file():
                try:
                    return variables_in_file(file, interpolate=False) | self.environment
                except ValueError:
                    raise Unreachable("program.unreadable_settings", path=file) from None
        return self.environment

    def account_variables(self) -> Sequence[str]:
        kind = self._auth_type()
        if kind == "gemini-api-key":
            return VARIABLES.keys
        return GOOGLE_ACCOUNT if kind == _GOOGLE_LOGIN else (*VARIABLES.keys, *GOOGLE_ACCOUNT)

    async def prepare(self) -> None:
        await super().prepare()
        environment, kind = self.routing_environment(), self._auth_type()
        names = [HEADERS] if kind == "gemini-api-key" else [HEADERS, *CLOUD_ACCOUNT]
        ours = {name: environment.get(name, "") for name in names}
        self.require_same_settings({AUTH_TYPE: kind, **ours})
        if kind == _GOOGLE_LOGIN:
            self.refuse_subscription("google")

    def _auth_type(self) -> str:
        is_by_variable = self.routing_environment().get("GOOGLE_GENAI_USE_GCA") == "true"
        return str(self._authentication().get("selectedType") or _GOOGLE_LOGIN * is_by_variable)

    def variables_in(self, folder: str) -> Mapping[str, str]:
        return {
            **self.routing_environment(),
            "GEMINI_CLI_HOME": folder,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "GEMINI_SYSTEM_MD": f"{folder}/system.md",
            "NODE_OPTIONS": f"{self.environment.get('NODE_OPTIONS', '')} --require {_PRELOADED}",
            "NO_BROWSER": "true",
            # After a failure, a copy of the request is left in the temporary folder.
            **dict.fromkeys(["TMPDIR", "TEMP", "TMP"], folder),
        }

    async def complete(self, request: Request) -> Reply:
        with request_folder() as folder:
            (home := Path(folder, ".gemini")).mkdir()
            settings = _ISOLATION | {"security": {"auth": self._authentication()}}
            (home / "settings.json").write_text(json.dumps(settings), "ascii")
            (home / ".env").touch()  # or it looks for one in the folders above
            Path(folder, "system.md").write_text(request.system, encoding="utf-8")
            for name in (_KEY_FILE, *_GOOGLE_LOGIN_FILES * self.may_use_subscription):
                if (self.home / name).exists():
                    native.make_link(home / name, self.home / name)
            words = [f"{flag}=none" for flag in self.isolation_flags]
            words += [f"--model={self.model}", "--output-format=stream-json"]
            text = without_mentions(request.user)
            return self._read(await self.run(words, text, folder, envelope_limit(request)), request)

    def _authentication(self) -> dict[str, Any]:
        try:
            return authentication_in(self.home)
        except ValueError:
            path = self.home / "settings.json"
            raise Unreachable("program.unreadable_settings", path=path) from None

    def _read(self, ended: ProcessResult, request: Request) -> Reply:
        reply, said = Collector(request), ended.complaint.strip()[-200:]
        cause = ""
        for event in json_lines(ended.output):
            match event:
                case {"type": "connect_error", "code": cause}:
                    pass
                case {"type": "message", "role": "assistant", "content": text}:
                    reply.add(text)
                case {"type": "result", "status": "success", "stats": stats}:
                    reply.usage = Usage(stats.get("input_tokens", 0), stats.get("output_tokens", 0))
                    return reply.finish("stop", success="stop", out_of_tokens=())
                case {"type": "error", "message": said} | {"error": {"message": said}}:
                    pass
        if ended.code == _NOT_SIGNED_IN or "API key not valid" in said:
            raise self.signed_out()
        said = f"{said} {cause}" if "fetch failed" in said else said
        raise self.failure(str(said), _STATUS_OF_CODE.get(ended.code % 256))

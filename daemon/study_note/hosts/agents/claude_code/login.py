"""`claude -p`, with tools, hooks, attachments and persistence off."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from study_note.domain.provider import (
    Collector,
    Transient,
    Unreachable,
)
from study_note.domain.values import Reply, Request, Usage
from study_note.hosts.agents.claude_code.variables import HEADERS, KEY_HELPER, VARIABLES
from study_note.hosts.running.program import (
    ProcessResult,
    ProgramLogin,
    envelope_limit,
    request_folder,
    without_mentions,
)
from study_note.hosts.running.variables import AWS_ACCOUNT, AZURE_ACCOUNT, GOOGLE_ACCOUNT
from study_note.system.files import read_bytes

_SWITCHES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # else an @path in the text is read and sent
    "CLAUDE_CODE_MAX_RETRIES": "0",  # the daily limit counts our attempts, so we do the retrying
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_EFFORT_LEVEL": "low",
    "MAX_THINKING_TOKENS": "0",
}


class _Cloud(NamedTuple):
    logged_as: str
    base_url_variable: str
    account_variables: tuple[str, ...]


# Keyed by the suffix of the `CLAUDE_CODE_USE_` variable that switches each cloud on.
_CLOUDS = {
    "BEDROCK": _Cloud("bedrock", "ANTHROPIC_BEDROCK_BASE_URL", AWS_ACCOUNT),
    "MANTLE": _Cloud("mantle", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL", AWS_ACCOUNT),
    "ANTHROPIC_AWS": _Cloud("anthropicAws", "ANTHROPIC_AWS_BASE_URL", AWS_ACCOUNT),
    "VERTEX": _Cloud("vertex", "ANTHROPIC_VERTEX_BASE_URL", GOOGLE_ACCOUNT),
    "ANTHROPIC_GOOGLE_CLOUD": _Cloud("other", "ANTHROPIC_GOOGLE_CLOUD_BASE_URL", GOOGLE_ACCOUNT),
    "FOUNDRY": _Cloud("foundry", "ANTHROPIC_FOUNDRY_BASE_URL", AZURE_ACCOUNT),
}
_GATEWAY = "customEndpoint"
_VARIABLE_OF = {
    **{cloud.logged_as: f"CLAUDE_CODE_USE_{name}" for name, cloud in _CLOUDS.items()},
    _GATEWAY: "ANTHROPIC_BASE_URL",
    "key": "ANTHROPIC_API_KEY",
    "token": "ANTHROPIC_AUTH_TOKEN",
}


class ClaudeLogin(ProgramLogin):
    variables = VARIABLES
    not_inherited = ("CLAUDECODE",)
    help_words = ("--help",)
    isolation_flags = (
        *("--safe-mode", "--strict-mcp-config", "--disable-slash-commands"),
        *("--no-session-persistence", "--tools"),
    )

    def routing_environment(self) -> Mapping[str, str]:
        own = self._own_settings().get("env")
        if not isinstance(own, dict):
            return self.environment
        return self.environment | {name: str(value) for name, value in own.items()}

    def account_variables(self) -> Sequence[str]:
        if clouds := self._clouds():
            return tuple(name for cloud in clouds for name in cloud.account_variables)
        return () if self.credential == "login" else VARIABLES.keys

    async def prepare(self) -> None:
        await super().prepare()
        helper = str(self._own_settings().get(KEY_HELPER) or "")
        headers = self.routing_environment().get(HEADERS, "")
        self.require_same_settings({KEY_HELPER: helper, HEADERS: headers})
        # Also compare the provider in the log, since consent may have come from another terminal.
        providers = self._providers()
        # With no logged credential, the cloud was inferred from message ids. A gateway passes those
        # on, so the request may have gone through one.
        may_be_behind_gateway = self.provider in ("bedrock", "vertex") and not self.credential
        is_expected = may_be_behind_gateway and _GATEWAY in providers
        if self.provider and self.provider not in providers and not is_expected:
            variable = _VARIABLE_OF.get(self.provider) or _VARIABLE_OF.get(providers[0])
            raise self.other_endpoint(variable or f"provider {self.provider}")
        if self.credential == "login":  # in `-p` a key always wins, even one that was turned down
            for key in VARIABLES.keys:
                self.environment.pop(key, None)
        if self.credential and self.credential != (credential := await self._credential()):
            variable = _VARIABLE_OF.get(self.credential) or _VARIABLE_OF.get(credential)
            raise self.other_endpoint(variable or f"credential {self.credential}")

    def _own_settings(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads(read_bytes(self.home / "settings.json")))
        return {}

    def _clouds(self) -> list[_Cloud]:
        environment = self.routing_environment()
        return [
            cloud
            for name, cloud in _CLOUDS.items()
            if environment.get(f"CLAUDE_CODE_USE_{name}", "").lower() in ("1", "true", "yes", "on")
        ]

    def _providers(self) -> list[str]:
        """List the providers that our request would use, named as in Claude Code's log."""
        environment = self.routing_environment()
        if clouds := self._clouds():
            return [
                _GATEWAY if environment.get(cloud.base_url_variable) else cloud.logged_as
                for cloud in clouds
            ]
        base_url = environment.get("ANTHROPIC_BASE_URL", "").rstrip("/")
        return ["anthropic" if base_url in ("", "https://api.anthropic.com") else _GATEWAY]

    async def _credential(self) -> str:
        """Return the kind of credential that our request would use, named as in the log."""
        environment = self.routing_environment()
        if self._clouds():
            return "cloud"
        if environment.get("ANTHROPIC_AUTH_TOKEN"):
            return "token"
        if environment.get("ANTHROPIC_API_KEY"):
            return "key"
        if self._own_settings().get(KEY_HELPER):
            return "token"
        status = await self.query("auth", "status")  # what is stored may be a login or a key
        return "key" if re.search(r'"authMethod":\s*"api_key"', status.output) else "login"

    async def check(self) -> None:
        await self.prepare()
        if (await self.query("auth", "status")).code:
            raise self.signed_out()

    async def complete(self, request: Request) -> Reply:
        switches = _SWITCHES | {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(request.max_tokens)}
        self.environment |= switches
        text = without_mentions(request.user)  # in case a version ignores the attachments switch
        with request_folder() as folder:
            (system := Path(folder, "system.md")).write_text(request.system, encoding="utf-8")
            # `env` in the person's settings wins over the environment, but not over this file.
            (own := Path(folder, "settings.json")).write_text(
                json.dumps({"env": switches}), "ascii"
            )
            words = [
                *("-p", *self.isolation_flags, "", "--system-prompt-file", str(system)),
                *(f"--model={self.model}", "--max-turns", "1", "--output-format", "json"),
                *("--settings", str(own)),
            ]
            ended = await self.run(words, text, folder, envelope_limit(request))
        return self._read(ended, request)

    def _read(self, ended: ProcessResult, request: Request) -> Reply:
        try:
            envelope: dict[str, Any] = json.loads(ended.output)
            said, usage = str(envelope.get("result", "")), envelope.get("usage") or {}
        except (ValueError, AttributeError):
            if flag := re.search(r"unknown option '?([\w-]+)", ended.complaint):
                raise self.cannot_isolate(flag[1]) from None
            raise Transient("claude_code.no_result", code=ended.code) from None
        reply = Collector(request)
        read = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        reply.usage = Usage(sum(usage.get(k, 0) for k in read), usage.get("output_tokens", 0))
        # After max_tokens the host asks again, and its result is then only the last piece.
        if "output token maximum" in said and envelope.get("is_error"):
            reason = "max_tokens"
        elif ended.code or envelope.get("is_error"):
            raise self.failure(said, envelope.get("api_error_status"))
        else:
            reply.add(said)
            reason = envelope.get("stop_reason", "end_turn")
        return reply.finish(reason, success="end_turn", out_of_tokens=("max_tokens",))

    def unreachable(self) -> Exception:
        return Unreachable("claude_code.unreachable")

    def failed(self, said: str) -> Exception:
        return Transient("claude_code.failed", said=said)

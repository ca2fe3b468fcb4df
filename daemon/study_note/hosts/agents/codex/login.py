"""`codex exec`, with no tools, hooks or rollout."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from study_note.domain.provider import (
    Collector,
    Suspended,
    Transient,
    Unreachable,
    failure_for,
    is_about_certificate,
    is_about_quota,
    untrusted,
)
from study_note.domain.values import Reply, Request, Usage
from study_note.hosts.agents.codex.toml_values import inline
from study_note.hosts.agents.codex.variables import OPENAI_HEADERS, VARIABLES, named_by
from study_note.hosts.running.program import (
    ProcessResult,
    ProgramLogin,
    envelope_limit,
    json_lines,
    request_folder,
    variables_in_file,
)
from study_note.hosts.running.variables import AWS_ACCOUNT
from study_note.system.files import read_text

_FEATURES_OFF = (
    *("hooks", "shell_tool", "view_image", "apps", "plugins", "goals", "image_generation"),
    "unbounded_connection_retries",
)
_ISOLATION = {
    "approval_policy": "never",
    "web_search": "disabled",
    "agents.enabled": False,
    "tools.experimental_request_user_input.enabled": False,
    "skills.include_instructions": False,
    "project_doc_max_bytes": 0,
    "include_environment_context": False,
    "include_permissions_instructions": False,
}
# Flags alone leave apply_patch and a JavaScript tool. The model's catalogue entry removes them.
_TOOLLESS: dict[str, object] = {
    **dict.fromkeys(["tool_mode", "apply_patch_tool_type", "multi_agent_version"]),
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}
# The settings that decide the route, which --ignore-user-config would otherwise drop.
_KEPT_SETTINGS = (
    *("openai_base_url", "chatgpt_base_url", "cli_auth_credentials_store", "analytics"),
    *("forced_login_method", "forced_chatgpt_workspace_id"),
)
_BUILT_IN = re.compile(r"openai|ollama|lmstudio|amazon-bedrock.*")
_NO_RETRIES = {"request_max_retries": 0, "stream_max_retries": 0}  # we count the attempts
_OPENAI_ONCE = "study-note-openai"
_SIGNED_OUT = re.compile(
    r"sign in again|log in again|not logged in|could not be refreshed|AWS credentials", re.I
)
_NO_CONNECTION = re.compile(r"connection (?:failed|refused)|routing discovery failed", re.I)


class CodexLogin(ProgramLogin):
    variables = VARIABLES
    not_inherited = ("CODEX_THREAD_ID",)
    help_words = ("exec", "--help")
    isolation_flags = (
        "--ephemeral",
        "--ignore-user-config",
        "--ignore-rules",
        "--skip-git-repo-check",
    )

    def routing_environment(self) -> Mapping[str, str]:
        """Return the environment, overridden by Codex's `.env` except for `CODEX_` variables."""
        try:
            own = variables_in_file(self.home / ".env", interpolate=True)
        except ValueError:
            raise self._unreadable(self.home / ".env") from None
        given = {k: v for k, v in own.items() if not k.upper().startswith("CODEX_")}
        return self.environment | given

    def account_variables(self) -> Sequence[str]:
        is_aws = self.provider.startswith("amazon-bedrock")
        return AWS_ACCOUNT if is_aws else VARIABLES.keys

    def is_reason_to_stop(self, line: bytes) -> bool:
        """Stop at Codex's first retry, since a built-in provider's retries cannot be disabled."""
        is_retry = re.match(rb'{"type":"error","message":"Reconnecting', line)
        return bool(is_retry) and b"websocket" not in line.lower()

    async def prepare(self) -> None:
        await super().prepare()
        self._route = await self._for_one_request(self._route_settings())
        try:
            models = json.loads((await self.remembered("debug", "models", "--bundled")).output)
            entries = {entry["slug"]: entry for entry in models["models"]}
            # A model that Codex does not know gets the plainest entry, under its own name.
            stand_in = {"slug": self.model, "use_responses_lite": False, "support_verbosity": False}
            self._entry = entries.get(self.model) or models["models"][-1] | stand_in
        except (ValueError, LookupError, TypeError):
            raise self.cannot_isolate("`codex debug models`") from None

    async def check(self) -> None:
        await self.prepare()
        needs_login = self._route["model_provider"] in ("openai", _OPENAI_ONCE)
        if needs_login and (await self.query("login", "status")).code:
            raise self.signed_out()

    async def complete(self, request: Request) -> Reply:
        with request_folder() as folder:
            files = {
                "system.md": request.system,
                "schema.json": json.dumps(request.schema),
                "catalog.json": json.dumps({"models": [self._entry | _TOOLLESS]}),
            }
            for name, content in files.items():
                Path(folder, name).write_text(content, encoding="utf-8")
            levels = self._entry["supported_reasoning_levels"]
            settings = {
                **_ISOLATION,
                **self._route,
                **({"model_reasoning_effort": levels[0]["effort"]} if levels else {}),
                "model_instructions_file": f"{folder}/system.md",
                "model_catalog_json": f"{folder}/catalog.json",
            }
            words = [
                *("exec", "--json", *self.isolation_flags, "--sandbox=read-only"),
                *(f"--model={self.model}", f"--output-schema={folder}/schema.json"),
                *(f"--disable={feature}" for feature in _FEATURES_OFF),
                *(f"--config={name}={inline(value)}" for name, value in settings.items()),
            ]
            # Escape `$` inside the JSON, or Codex would read and send the skill named `$name`.
            text = re.sub(r"\$(?=[\w-])", r"\\u0024", request.user)
            ended = await self.run([*words, "-"], text, folder, envelope_limit(request))
        return self._read(ended, request)

    def _route_settings(self) -> dict[str, Any]:
        """Find the settings of the conversation's provider, in `config.toml` or a profile.

        The log does not name the `--profile`, so this raises if the profiles disagree.
        """
        base = self._settings_in(self.home / "config.toml")
        name = self.provider or base.get("model_provider", "openai")
        profiles = sorted(self.home.glob("*.config.toml")) if self.provider else []
        layers = [base, *(_layered(base, self._settings_in(path)) for path in profiles)]
        choosing = [layer for layer in layers if layer.get("model_provider", "openai") == name]
        routes = [route for layer in choosing or layers if (route := _route_in(layer, name))]
        if not routes:
            raise self.other_endpoint(f"model provider {name}")
        if any(route != routes[0] for route in routes):
            raise Unreachable("codex.ambiguous_profiles", name=name)
        return routes[0]

    def _settings_in(self, path: Path) -> dict[str, Any]:
        try:
            return tomllib.loads(read_text(path)) if path.exists() else {}
        except ValueError:
            raise self._unreadable(path) from None

    def _unreadable(self, path: Path) -> Unreachable:
        return Unreachable("codex.unreadable_settings", path=path)

    async def _for_one_request(self, route: dict[str, Any]) -> dict[str, Any]:
        """Return the route with Codex's retries off. They can turn one attempt into 30 requests."""
        name = route["model_provider"]
        table = route.get("model_providers", {}).get(name)
        # If OPENAI_BASE_URL is set, keep the built-in provider: we cannot tell whether this version
        # of Codex obeys that variable.
        if name == "openai" and not self.routing_environment().get("OPENAI_BASE_URL"):
            name, table = _OPENAI_ONCE, await self._like_built_in(route.get("openai_base_url"))
        if not table:
            return route
        table = self._without_secrets(table) | ({} if _BUILT_IN.fullmatch(name) else _NO_RETRIES)
        return route | {"model_provider": name, "model_providers": {name: table}}

    async def _like_built_in(self, base_url: str | None) -> dict[str, Any]:
        """Describe a copy of the built-in OpenAI provider, since the original takes no settings."""
        version = (await self.remembered("--version")).output.strip().rpartition(" ")[2]
        return {
            "name": "OpenAI",
            "requires_openai_auth": True,
            "http_headers": {"version": version},
            "env_http_headers": dict(OPENAI_HEADERS),
            **({"base_url": base_url} if base_url else {}),
        }

    def _without_secrets(self, table: dict[str, Any]) -> dict[str, Any]:
        """Move a provider's secrets to the environment, since anyone can read a command line.

        Raises if its key is missing, or its variables differ from those noted with the consent.
        """
        if (variable := table.get("env_key")) and not self.routing_environment().get(variable):
            raise Suspended("codex.missing_key", variable=variable, file=self.home / ".env")
        environment = self.routing_environment()
        self.require_same_settings({name: environment.get(name, "") for name in named_by(table)})
        if token := table.pop("experimental_bearer_token", None):
            self.environment[table.setdefault("env_key", "STUDY_NOTE_CODEX_TOKEN")] = token
        for number, (header, value) in enumerate(table.pop("http_headers", {}).items()):
            self.environment[variable := f"STUDY_NOTE_CODEX_HEADER_{number}"] = value
            table.setdefault("env_http_headers", {})[header] = variable
        return table

    def _read(self, ended: ProcessResult, request: Request) -> Reply:
        reply, answer = Collector(request), ""
        for event in json_lines(ended.output):
            match event:
                case {"type": "item.completed", "item": {"type": "agent_message", "text": text}}:
                    answer = text
                case {"type": "item.completed", "item": {"type": "reasoning", "text": text}}:
                    reply.add(text, reasoning=True)
                case {"type": "turn.completed", "usage": usage}:
                    reply.add(answer)
                    reply.usage = Usage(usage.get("input_tokens", 0), usage.get("output_tokens", 0))
                    return reply.finish("stop", success="stop", out_of_tokens=())
                case {"type": "turn.failed", "error": {"message": message}}:
                    raise self._failure(str(message))
        last = ended.output.rstrip().rpartition("\n")[2]
        if self.is_reason_to_stop(last.encode()):
            raise self._failure(json.loads(last)["message"].partition(" (")[2].removesuffix(")"))
        if refused := re.search(r"(?i)(?:unknown|unexpected) [^\n]{0,80}", ended.complaint):
            raise self.cannot_isolate(f"an option ({refused[0]})")
        raise Transient("codex.no_result", code=ended.code)

    def _failure(self, said: str) -> Exception:
        if is_about_quota(said) or said.startswith("Quota exceeded"):
            return failure_for(402, said, self.title, self.sign_in)
        if _SIGNED_OUT.search(said):
            return self.signed_out()
        if status := re.search(r"status:? (\d{3})", said):
            return failure_for(int(status[1]), said, self.title, self.sign_in)
        # For an HTTP 400, Codex reports only the body, without the status.
        if said.startswith("{") or "context window" in said:
            return failure_for(400, said, self.title, self.sign_in)
        if is_about_certificate(said):
            return untrusted(self.title, "SSL_CERT_FILE")
        if _NO_CONNECTION.search(said):
            return Unreachable("codex.unreachable")
        return Transient("codex.failed", said=said[:200])


def _layered(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = base | over
    for key in base.keys() & over.keys():
        if isinstance(base[key], dict) and isinstance(over[key], dict):
            merged[key] = _layered(base[key], over[key])
    return merged


def _route_in(settings: dict[str, Any], name: str) -> dict[str, Any] | None:
    route = {key: settings[key] for key in _KEPT_SETTINGS if key in settings}
    if table := settings.get("model_providers", {}).get(name):
        route["model_providers"] = {name: table}
    elif not _BUILT_IN.fullmatch(name):
        return None
    return route | {"model_provider": name}

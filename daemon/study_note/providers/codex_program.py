"""`codex exec`, with no tools, hooks or rollout."""

from __future__ import annotations

import json
import re
import tempfile
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from study_note.inline_toml import inline_toml
from study_note.providers.contract import (
    Collector,
    Suspended,
    Transient,
    Unreachable,
    failure_for,
)
from study_note.providers.program import Ended, HostProgram, envelope_limit
from study_note.values import Reply, Request, Usage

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
# What --ignore-user-config would drop, and the route depends on.
_KEPT_SETTINGS = (
    *("openai_base_url", "chatgpt_base_url", "cli_auth_credentials_store", "analytics"),
    *("forced_login_method", "forced_chatgpt_workspace_id"),
)
_BUILT_IN = ("openai", "ollama", "lmstudio")


class CodexProgram(HostProgram):
    host, title, command, default_home = "codex", "Codex", "codex", "~/.codex"
    help_words = ("exec", "--help")
    isolation_flags = (
        "--ephemeral",
        "--ignore-user-config",
        "--ignore-rules",
        "--skip-git-repo-check",
    )

    def routing_environment(self) -> Mapping[str, str]:
        return self.environment

    async def prepare(self) -> None:
        await super().prepare()
        self._route = self._route_settings()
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
        if self._route["model_provider"] == "openai" and (await self.query("login", "status")).code:
            raise self.signed_out()

    async def complete(self, request: Request) -> Reply:
        with tempfile.TemporaryDirectory(prefix="study-note-") as folder:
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
                *(f"--config={name}={inline_toml(value)}" for name, value in settings.items()),
            ]
            # The same JSON, but Codex would read and send the skill that a `$name` mentions.
            text = re.sub(r"\$(?=[\w-])", r"\\u0024", request.user)
            ended = await self.run([*words, "-"], text, folder, envelope_limit(request))
        return self._read(ended, request)

    def _route_settings(self) -> dict[str, Any]:
        path = self.home / "config.toml"
        try:
            own = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
        except ValueError:
            raise Unreachable(f"{path} is not valid TOML. Repair it.") from None
        name = self.provider or own.get("model_provider", "openai")
        route = {key: own[key] for key in _KEPT_SETTINGS if key in own} | {"model_provider": name}
        if table := own.get("model_providers", {}).get(name):
            no_retries = {"request_max_retries": 0, "stream_max_retries": 0}  # we count attempts
            route["model_providers"] = {name: self._without_secrets(table) | no_retries}
        elif name not in _BUILT_IN:
            raise self.other_endpoint(f"model provider {name}")
        return route

    def _without_secrets(self, table: dict[str, Any]) -> dict[str, Any]:
        """Anyone can read a command line, so secrets travel in the environment."""
        if (variable := table.get("env_key")) and not self.environment.get(variable):
            raise Suspended(
                f"Codex's provider needs {variable}, which the daemon lacks. Set it for the daemon "
                "and restart it, or set provider and model.",
                f"Codex 的 provider 需要 {variable}，但守护进程没有。"
                "请为它设置并重启，或设置 provider。",
            )
        if token := table.pop("experimental_bearer_token", None):
            self.environment[table.setdefault("env_key", "STUDY_NOTE_CODEX_TOKEN")] = token
        for number, (header, value) in enumerate(table.pop("http_headers", {}).items()):
            self.environment[variable := f"STUDY_NOTE_CODEX_HEADER_{number}"] = value
            table.setdefault("env_http_headers", {})[header] = variable
        return table

    def _read(self, ended: Ended, request: Request) -> Reply:
        reply, answer = Collector(request), ""
        for line in ended.output.split("\n"):
            match json.loads(line) if line.startswith("{") and line.endswith("}") else None:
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
        if refused := re.search(r"(?i)(?:unknown|unexpected) [^\n]{0,80}", ended.complaint):
            raise self.cannot_isolate(f"an option ({refused[0]})")
        raise Transient(f"Codex ended with code {ended.code} and no result.")

    def _failure(self, said: str) -> Exception:
        if re.search("usage limit|quota", said, re.I):
            return failure_for(402, said, self.title, self.sign_in)
        if status := re.search(r"status:? (\d{3})", said):
            return failure_for(int(status[1]), said, self.title, self.sign_in)
        if re.search("connection (failed|refused)", said, re.I):
            return Unreachable(
                "Codex cannot reach its model. Turns wait until it can.",
                "Codex 无法连接其模型。恢复之前各轮会等待。",
            )
        return Transient(f"Codex failed ({said[:200]}).", f"Codex 失败（{said[:200]}）。")

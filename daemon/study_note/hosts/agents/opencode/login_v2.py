"""OpenCode 2's stateless generation, in a private server with only a plugin of ours.

Its logins are in its database, so `opencode run` could use them only by saving a conversation.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from study_note.domain.provider import Collector
from study_note.domain.values import Reply, Request
from study_note.hosts.agents.opencode.common_login import CommonLogin
from study_note.hosts.agents.opencode.settings_v1 import settings_folder
from study_note.hosts.running.program import (
    ProcessResult,
    envelope_limit,
    json_lines,
    request_folder,
)

_PLUGIN = [Path(__file__).with_name(name) for name in ("request.js", "providers.js")]


class LoginV2(CommonLogin):
    version = 2
    isolation_flags = ("--standalone",)

    def variables_in(self, folder: str) -> Mapping[str, str]:
        (plugin := Path(folder, "plugin")).mkdir(exist_ok=True)
        (plugin / "index.js").write_bytes(b"\n".join(part.read_bytes() for part in _PLUGIN))
        policies = [
            {"action": "plugin.use", "resource": resource, "effect": effect}
            for resource, effect in (("*", "deny"), (str(plugin), "allow"))
        ]
        return {
            **super().variables_in(folder),
            "OPENCODE_CONFIG_CONTENT": json.dumps({"plugins": [str(plugin)], "policies": policies}),
            "OPENCODE_DISABLE_FILEWATCHER": "1",
        }

    async def prepare(self) -> None:
        await super().prepare()
        if not self.provider:
            return
        facts = self._output_of(await self.query(*self._call("describe", self.provider)))
        if self.provider == "claude-agent":
            self.refuse_subscription("anthropic")
        if facts.get("login") == "oauth" and self.provider in ("anthropic", "google"):
            self.refuse_subscription(self.provider)
        if "provider" not in facts:
            raise self.unknown_model()
        self.require_same_provider(facts["provider"])

    async def complete(self, request: Request) -> Reply:
        model = {"providerID": self.provider, "id": self.model}
        asked = {"prompt": f"{request.system}\n\n{request.user}", "model": model}
        with request_folder() as folder:
            (path := Path(folder, "request.json")).write_text(json.dumps(asked), "ascii")
            words = self._call("write", str(path))
            result = self._output_of(await self.run(words, "", folder, envelope_limit(request)))
        if "text" in result:
            (reply := Collector(request)).add(result["text"])
            return reply.finish("stop", success="stop", out_of_tokens=())
        if "NotFound" in result["failure"]:
            raise self.unknown_model()
        status = result["status"]  # it is 200 for a stream that was cut
        raise self.failure(result["message"], status if status != 200 else None)

    def _call(self, method: str, argument: str) -> list[str]:
        # OpenCode lists each working folder as a project, so use one that it already lists.
        place = urlencode({"location[directory]": settings_folder(self.environment)})
        path = f"/api/rpc/study-note-request/{method}?{place}"
        return ["api", *self.isolation_flags, "POST", path, "-d", json.dumps({"input": argument})]

    def _output_of(self, ended: ProcessResult) -> dict[str, Any]:
        for event in json_lines(ended.output):
            match event:
                case {"output": dict(output)}:
                    return output
                case {"_tag": "RpcError" | "RpcInternalError"}:
                    raise self.cannot_isolate("stateless generation for plugins")
        raise self.failure(ended.complaint.strip()[-200:], None)

"""Anthropic's Messages API, and the servers that speak it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from study_note.providers.contract import Collector
from study_note.providers.http_api import HttpApi
from study_note.values import Reply, Request, Usage


class AnthropicApi(HttpApi):
    sdk_name = "anthropic"

    def connect(self, **options: Any) -> Any:
        client = self.sdk.AsyncAnthropic(**options)
        return client.messages  # imported on first use, which must not be on the loop

    def extras(self, request: Request) -> dict[str, Any]:
        if self.name == "anthropic" or self._address.hostname == "api.anthropic.com":
            shape = {"type": "json_schema", "schema": request.schema}
            return {"output_config": {"format": shape, "effort": "low"}}
        return {"thinking": {"type": "disabled"}}

    async def stream(self, request: Request, extras: dict[str, Any]) -> Reply:
        events = await self.client.create(
            model=self.model,
            system=request.system,
            messages=[{"role": "user", "content": request.user}],
            max_tokens=request.max_tokens,
            stream=True,
            extra_body=extras,
        )
        reply, reason = Collector(request), None
        async with events:
            async for event in events:
                if event.type == "message_start" and (usage := event.message.usage):
                    cached = usage.cache_read_input_tokens, usage.cache_creation_input_tokens
                    reply.usage = Usage(sum(filter(None, (usage.input_tokens, *cached))))
                elif event.type == "content_block_start":
                    reply.add(getattr(event.content_block, "text", None))
                elif event.type == "content_block_delta":
                    reply.add(getattr(event.delta, "text", None))
                    for field in ("thinking", "partial_json"):
                        reply.add(getattr(event.delta, field, None), reasoning=True)
                elif event.type == "message_delta":
                    reason = event.delta.stop_reason or reason
                    if event.usage:
                        written = event.usage.output_tokens or 0
                        reply.usage = replace(reply.usage, output_tokens=written)
        too_long = ("max_tokens", "model_context_window_exceeded")
        return reply.finish(reason, success="end_turn", out_of_tokens=too_long)

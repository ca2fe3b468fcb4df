"""Anthropic's Messages API, and the servers that speak it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from study_note.domain.provider import Collector
from study_note.domain.values import Reply, Request, Usage
from study_note.providers.http_api import HttpApi, Option

_WHOLE_FIELD = r"output_config(?![.\w])"
_TAKES_EFFORT = re.compile(r"claude-(?:opus-4-[5-9]|sonnet-4-[6-9]|[a-z]+-[5-9])(?!\d)")


def takes_effort(model: str) -> bool:
    """Whether a model accepts `effort`. Older ones refuse it, and reason only when asked to."""
    return bool(_TAKES_EFFORT.search(model))


class AnthropicApi(HttpApi):
    sdk_name = "anthropic"

    def connect(self, **options: Any) -> Any:
        client = self.sdk.AsyncAnthropic(**options)
        return client.messages  # the first access imports it, so do that off the event loop

    def options(self, request: Request) -> Iterator[Sequence[Option]]:
        if self.name != "anthropic" and self._address.hostname != "api.anthropic.com":
            yield [Option({"thinking": {"type": "disabled"}}, "thinking|reasoning")]
            return
        shape = {"type": "json_schema", "schema": request.schema}
        about_schema = rf"{_WHOLE_FIELD}|output.(?:config\.)?format|structured output|json_schema"
        yield [Option({"output_config": {"format": shape}}, about_schema)]
        if takes_effort(self.model):
            yield [Option({"output_config": {"effort": "low"}}, f"{_WHOLE_FIELD}|effort")]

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

"""OpenAI's chat completions, and the many servers that speak them."""

from __future__ import annotations

from typing import Any

from study_note.providers.contract import Collector
from study_note.providers.http_api import HttpApi
from study_note.values import Reply, Request, Usage


class OpenAiApi(HttpApi):
    sdk_name = "openai"

    def connect(self, **options: Any) -> Any:
        client = self.sdk.AsyncOpenAI(**options)
        return client.chat.completions  # imported on first use, which must not be on the loop

    def extras(self, request: Request) -> dict[str, Any]:
        usage = {"stream_options": {"include_usage": True}}
        if self._is("deepseek", "api.deepseek.com"):
            json_mode = {"type": "json_object"}
            return usage | {"response_format": json_mode, "thinking": {"type": "disabled"}}
        schema = {"name": "decision", "strict": True, "schema": request.schema}
        return {
            **usage,
            "response_format": {"type": "json_schema", "json_schema": schema},
            "reasoning_effort": "none",
            **({"store": False} if self._is("openai", "api.openai.com") else {}),
        }

    async def stream(self, request: Request, extras: dict[str, Any]) -> Reply:
        # OpenAI refuses the old name for newer models; DeepSeek silently ignores the new one.
        limit = "max_completion_tokens" if self._is("openai", "api.openai.com") else "max_tokens"
        chunks = await self.client.create(
            model=self.model,
            messages=[
                {"role": "system", "content": request.system},
                {"role": "user", "content": request.user},
            ],
            stream=True,
            extra_body={limit: request.max_tokens, **extras},
        )
        reply, reason, refused = Collector(request), None, False
        async with chunks:
            async for chunk in chunks:
                if usage := chunk.usage:
                    reply.usage = Usage(usage.prompt_tokens or 0, usage.completion_tokens or 0)
                for choice in chunk.choices or ():
                    reason = choice.finish_reason or reason
                    if delta := choice.delta:
                        reply.add(delta.content)
                        refused |= bool(delta.refusal)
                        for field in ("reasoning_content", "reasoning", "refusal"):
                            reply.add(getattr(delta, field, None), reasoning=True)
        reason = "refusal" if refused else reason
        return reply.finish(reason, success="stop", out_of_tokens=("length",))

    def _is(self, name: str, host: str) -> bool:
        return self.name == name or self._address.hostname == host

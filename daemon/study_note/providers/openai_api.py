"""OpenAI's chat completions, and the many servers that speak them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from study_note.domain.provider import Collector
from study_note.domain.values import Reply, Request, Usage
from study_note.providers.http_api import HttpApi, Option

_OLLAMA_PORT = 11434
_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_OTHER_NAME = (
    r"(?:unsupported|unrecogni[sz]ed|unknown) (?:\w+:? ){1,3}'?max_(?:completion_)?tokens"
    r"|max_(?:completion_)?tokens'? is not supported|use '?max_completion_tokens"
)
_TAKE_EFFORT = {"openai": "api.openai.com", "openrouter": "openrouter.ai", "ollama": "ollama.com"}
_ABOUT_SCHEMA = "response_format|json_schema|structured output"
_ABOUT_EFFORT = "reasoning|think|effort"
_REASONS = re.compile(r"gpt-(?:[5-9]|oss)|\bo[134]\b|gemini-(?:2\.5|[3-9])|qwen-?3|-r1\b", re.I)
_DOES_NOT_REASON = re.compile(r"gpt-[34]|chatgpt-", re.I)


class OpenAiApi(HttpApi):
    sdk_name = "openai"

    def connect(self, **options: Any) -> Any:
        client = self.sdk.AsyncOpenAI(**options)
        return client.chat.completions  # the first access imports it, so do that off the event loop

    def options(self, request: Request) -> Iterator[Sequence[Option]]:
        is_openai = self._is("openai", "api.openai.com")
        is_azure = (self._address.hostname or "").endswith(".azure.com")
        # OpenAI refuses the old name for newer models; DeepSeek silently ignores the new one.
        first, second = _LIMIT_NAMES[::-1] if is_openai or is_azure else _LIMIT_NAMES
        yield [
            Option({first: request.max_tokens}, _OTHER_NAME),
            Option({second: request.max_tokens}),
        ]
        yield [Option({"stream_options": {"include_usage": True}}, "stream_options")]
        if self._is("deepseek", "api.deepseek.com"):
            yield [Option({"response_format": {"type": "json_object"}}, _ABOUT_SCHEMA)]
            yield [Option({"thinking": {"type": "disabled"}}, "thinking")]
            return
        schema = {"name": "decision", "strict": True, "schema": request.schema}
        shape = {"type": "json_schema", "json_schema": schema}
        yield [Option({"response_format": shape}, _ABOUT_SCHEMA)]
        if self._takes_effort():
            yield [Option({"reasoning_effort": e}, _ABOUT_EFFORT) for e in ("none", "low")]
        if is_openai:
            yield [Option({"store": False}, r"\bstore\b")]

    async def stream(self, request: Request, extras: dict[str, Any]) -> Reply:
        chunks = await self.client.create(
            model=self.model,
            messages=[
                {"role": "system", "content": request.system},
                {"role": "user", "content": request.user},
            ],
            stream=True,
            extra_body=extras,
        )
        reply, reason, refused = Collector(request), None, False
        async with chunks:
            async for chunk in chunks:
                if usage := chunk.usage:
                    reply.usage = Usage(usage.prompt_tokens or 0, usage.completion_tokens or 0)
                for choice in chunk.choices or ():
                    reason = choice.finish_reason or reason
                    if delta := choice.delta:
                        _add_content(reply, delta.content)
                        refused |= bool(delta.refusal)
                        for field in ("reasoning_content", "reasoning", "refusal"):
                            reply.add(getattr(delta, field, None), reasoning=True)
        reason = "refusal" if refused else reason
        return reply.finish(reason, success="stop", out_of_tokens=("length",))

    def _takes_effort(self) -> bool:
        """Whether to send `reasoning_effort`: the model reasons, or the server accepts it."""
        is_known_server = any(self._is(name, host) for name, host in _TAKE_EFFORT.items())
        if is_known_server or self._address.port == _OLLAMA_PORT:
            return not _DOES_NOT_REASON.search(self.model)
        return bool(_REASONS.search(self.model))

    def _is(self, name: str, host: str) -> bool:
        return self.name == name or self._address.hostname == host


def _add_content(reply: Collector, content: Any, *, reasoning: bool = False) -> None:
    """Add a delta's content to the reply. Mistral sends a list of parts, not a string."""
    if not isinstance(content, list):
        reply.add(content, reasoning=reasoning)
        return
    for part in content:
        reply.add(part.get("text"), reasoning=reasoning)
        _add_content(reply, part.get("thinking"), reasoning=True)

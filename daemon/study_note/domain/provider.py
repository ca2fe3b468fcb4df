"""What every way of reaching a model provides, and the ways in which a request can fail."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Mapping
from typing import Any, Protocol

from study_note.domain.values import Reply, Request, Usage
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message

_OUT_OF_QUOTA = re.compile(
    r"(?<!not your )usage[ _]limit|insufficient_quota|credit[ _]balance|spend[ _](?:limit|cap)"
    r"|billing_hard_limit|out of (?:extra usage|(?:usage )?credits)|upgrade to plus"
    r"|hit your (?!rate)[^.]{0,20}limit|(?:\d+-hour|weekly|monthly) limit reached",
    re.IGNORECASE,
)
_BAD_CERTIFICATE = re.compile(r"certificate|SELF_SIGNED|CERT_|UNABLE_TO_VERIFY", re.IGNORECASE)
# Finish reasons which mean that the server failed, so that a retry may work.
_PASSING_ENDS = ("insufficient_system_resource", "schema_enforcement_failed", "error")


class ProviderError(StudyNoteError):
    usage = Usage()
    was_sent = True


class Unreachable(ProviderError):
    """Nothing was sent. The turn waits, and no limit is used."""

    was_sent = False


class Transient(ProviderError):
    """The request may have been billed, and the same one may work later."""

    retry_after: float | None = None


class Suspended(ProviderError):
    """The route refuses us until a person acts: a bad key, no balance, a plan's limit."""


class Untrusted(Suspended):
    """The endpoint's certificate was refused, so nothing was sent."""

    was_sent = False


class Declined(ProviderError):
    """The endpoint does not know an optional parameter. The next request goes without it."""


class Rejected(ProviderError):
    """Repeating this request would fail in the same way."""


class InvalidReply(StudyNoteError):
    def __init__(self, flaw: str, **parameters: object) -> None:
        super().__init__("reply.invalid", flaw=Message(flaw, **parameters))


class Provider(ABC):
    """One model at one endpoint."""

    sends_text = True

    @property
    @abstractmethod
    def label(self) -> Message:
        """Name the model and where the text goes, for a person."""

    @abstractmethod
    def describe(self, request: Request) -> Mapping[str, object]:
        """Give the route and every parameter for the audit file, but no key."""

    async def prepare(self) -> None:  # noqa: B027
        """Get ready, before the deadline starts. Raises `Unreachable` or `Suspended`."""

    async def check(self) -> None:
        """Check the route without a paid request. Raises as `prepare` does."""
        await self.prepare()

    @abstractmethod
    async def complete(self, request: Request) -> Reply:
        """Return a reply that ended normally. The caller sets the deadline, by cancelling."""


class Collector:
    """Gathers streamed content under the byte limit."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._pieces: list[str] = []
        self._size = 0
        self.usage = Usage()

    def add(self, text: str | None, *, reasoning: bool = False) -> None:
        self._size += len((text or "").encode(errors="replace"))
        if self._size > (limit := self._request.max_bytes):
            raise Rejected("reply.too_many_bytes", limit=limit)
        if text and not reasoning:
            self._pieces.append(text)

    def finish(self, reason: str | None, *, success: str, out_of_tokens: tuple[str, ...]) -> Reply:
        if reason == success:
            return Reply("".join(self._pieces), self.usage)
        error: ProviderError
        if reason is None:
            error = Transient("reply.cut_off")
        elif reason in _PASSING_ENDS:
            error = Transient("reply.server_gave_up", reason=reason)
        elif reason in out_of_tokens:
            limit = self._request.max_tokens
            error = Rejected("reply.too_many_tokens", limit=limit)
        else:
            error = Rejected("reply.stopped", reason=reason[:40])
        error.usage = self.usage
        raise error


def is_about_quota(message: str) -> bool:
    """Whether an error says that credit or a plan's allowance ran out. A rate limit does not."""
    return bool(_OUT_OF_QUOTA.search(message))


def is_about_certificate(message: str) -> bool:
    return bool(_BAD_CERTIFICATE.search(message))


def untrusted(where: str, variable: str) -> Untrusted:
    return Untrusted("request.untrusted", where=where, variable=variable)


def failure_for(status: int, detail: str, where: str, key_remedy: Message) -> ProviderError:
    """Classify an HTTP status. `detail` is the server's message."""
    spent = is_about_quota(detail)
    detail = " ".join(detail.split())[:200]
    said = Message("request.refused", where=where, status=status, detail=detail)
    kind: type[ProviderError]
    if status in (401, 403) and not spent:
        kind, remedy = Suspended, key_remedy
    elif status == 402 or spent:
        kind = Suspended
        remedy = Message("request.add_credit")
    elif status in (200, 408, 409, 429) or status >= 500:  # 200: an error inside the stream
        kind, remedy = Transient, Message("request.may_pass")
    elif 300 <= status < 400:
        kind = Rejected
        remedy = Message("request.redirected")
    else:
        kind = Rejected
        remedy = Message("request.check_settings")
    return kind(said + remedy)


class Relays(Protocol):
    """Access to the daemon's bridges, from inside the daemon or from another process."""

    async def endpoints(self) -> list[str]: ...

    def exchange(self, endpoint: str, request: dict[str, Any]) -> AsyncGenerator[dict[str, Any]]:
        """Yield the bridge's messages up to `finish`; stop early if the bridge goes away."""

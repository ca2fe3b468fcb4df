"""What every way of reaching a model provides, and the ways in which a request can fail."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping

from study_note.errors import StudyNoteError
from study_note.language import Text
from study_note.values import Reply, Request, Usage

_OUT_OF_QUOTA = re.compile(
    r"(?<!not your )usage[ _]limit|insufficient_quota|credit[ _]balance|spend[ _](?:limit|cap)"
    r"|billing_hard_limit|out of (?:extra usage|(?:usage )?credits)|upgrade to plus"
    r"|hit your (?!rate)[^.]{0,20}limit|(?:\d+-hour|weekly|monthly) limit reached",
    re.IGNORECASE,
)
_BAD_CERTIFICATE = re.compile(r"certificate|SELF_SIGNED|CERT_|UNABLE_TO_VERIFY", re.IGNORECASE)
# With these the server says that it failed, and not the request.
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


class Provider(ABC):
    """One model at one endpoint."""

    sends_text = True

    @property
    @abstractmethod
    def label(self) -> Text:
        """Name the model and where the text goes, for a person."""

    @abstractmethod
    def describe(self, request: Request) -> Mapping[str, object]:
        """Give the route and every parameter for the audit file, but no key."""

    async def prepare(self) -> None:  # noqa: B027
        """Get ready, before the deadline starts. Raises `Unreachable` or `Suspended`."""

    async def check(self) -> None:
        """Find out what can be found out with no paid request. Raises as `prepare` does."""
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
            raise Rejected(
                f"The reply ran past max_output_bytes ({limit}). Raise that setting, then sync.",
                f"回复超过了 max_output_bytes（{limit}）。请调高该设置，然后 sync。",
            )
        if text and not reasoning:
            self._pieces.append(text)

    def finish(self, reason: str | None, *, success: str, out_of_tokens: tuple[str, ...]) -> Reply:
        if reason == success:
            return Reply("".join(self._pieces), self.usage)
        error: ProviderError
        if reason is None:
            error = Transient("The reply was cut off before its end.", "回复在结束前中断了。")
        elif reason in _PASSING_ENDS:
            error = Transient(f"The model stopped with {reason!r}.", f"模型以 {reason!r} 结束。")
        elif reason in out_of_tokens:
            limit = self._request.max_tokens
            error = Rejected(
                f"The reply was cut by max_output_tokens ({limit}). Raise that setting, then sync.",
                f"回复被 max_output_tokens（{limit}）截断。请调高该设置，然后 sync。",
            )
        else:
            error = Rejected(
                f"The model stopped with {reason[:40]!r}. Retry with sync, or try another model.",
                f"模型以 {reason[:40]!r} 结束。请用 sync 重试，或换一个模型。",
            )
        error.usage = self.usage
        raise error


def is_about_quota(message: str) -> bool:
    """Whether money or a plan's allowance has run out. A rate limit is another matter."""
    return bool(_OUT_OF_QUOTA.search(message))


def is_about_certificate(message: str) -> bool:
    return bool(_BAD_CERTIFICATE.search(message))


def untrusted(where: str, variable: str) -> Untrusted:
    return Untrusted(
        f"{where} refused the endpoint's certificate, so nothing was sent. If your network has "
        f"its own authority, set {variable} to its file, run study-note setup, then sync.",
        f"{where} 不信任该端点的证书，未发送任何内容。若你的网络使用自己的证书机构，"
        f"请把 {variable} 设为其证书文件，运行 study-note setup，然后 sync。",
    )


def failure_for(status: int, detail: str, where: str, key_remedy: Text) -> ProviderError:
    """Classify an HTTP status. `detail` is the server's message."""
    spent = is_about_quota(detail)
    detail = " ".join(detail.split())[:200]
    said = Text(
        f"{where} answered HTTP {status} ({detail}).", f"{where} 返回 HTTP {status}（{detail}）。"
    )
    kind: type[ProviderError]
    if status in (401, 403) and not spent:
        kind, remedy = Suspended, key_remedy
    elif status == 402 or spent:
        kind = Suspended
        remedy = Text(
            "Add credit or wait for the plan's limit to reset, then sync.",
            "请充值或等待额度恢复，然后 sync。",
        )
    elif status in (200, 408, 409, 429) or status >= 500:  # 200: an error inside the stream
        kind, remedy = Transient, Text("It may pass by itself.", "可能是暂时的。")
    elif 300 <= status < 400:
        kind = Rejected
        remedy = Text(
            "Redirects are not followed: set base_url to the final address, then sync.",
            "不会跟随重定向：请把 base_url 设为最终地址，然后 sync。",
        )
    else:
        kind = Rejected
        remedy = Text(
            "Check model, base_url and max_input_bytes, then sync.",
            "请检查 model、base_url 和 max_input_bytes，然后 sync。",
        )
    message = said + remedy
    return kind(message.en, message.zh)

"""Access control: only the browser that opened the one-time link, and no other site in it."""

from __future__ import annotations

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from study_note.text import messages
from study_note.web.languages import language_for

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with none at all, a form's `Origin` would be "null"
    "X-Content-Type-Options": "nosniff",
}
_REFUSED = messages.Message("web.refused")
_ONWARD = '<!doctype html><meta http-equiv="refresh" content="0; url=/"><title>study-note</title>'


class Gate:
    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app, self._host = app, f"127.0.0.1:{port}"
        self._token: str | None = secrets.token_urlsafe(32)
        # A browser keeps one set of cookies for all of a host's ports.
        self._cookie, self._pass = f"study-note-{port}", secrets.token_urlsafe(32)
        self.link = f"http://{self._host}/?token={self._token}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await (self._instead(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _instead(self, request: Request) -> Response | None:
        """Return a refusal or the sign-in response, or None to let the request through."""
        if request.headers.get("host") == self._host:
            if request.method == "GET" and _is_same(request.query_params.get("token"), self._token):
                return self._admit(request)
            if _is_same(request.cookies.get(self._cookie), self._pass) and self._is_ours(request):
                return None
        return PlainTextResponse(_REFUSED.words(language_for(request)), 403)

    def _admit(self, request: Request) -> Response:
        self._token = None
        # After a click on another site, a redirect would arrive without the cookie.
        is_direct = request.headers.get("sec-fetch-site", "none") == "none"
        response = RedirectResponse("/", 303) if is_direct else HTMLResponse(_ONWARD)
        response.set_cookie(self._cookie, self._pass, httponly=True, samesite="strict")
        return response

    def _is_ours(self, request: Request) -> bool:
        """Whether a request comes from our own pages.

        The cookie does not prove it: pages on other ports of this computer count as the same site.
        """
        if request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
            return False
        origin = request.headers.get("origin")
        return origin == f"http://{self._host}" or (
            not origin and request.method in ("GET", "HEAD")
        )


def _is_same(given: str | None, secret: str | None) -> bool:
    return bool(given and secret and secrets.compare_digest(given.encode(), secret.encode()))

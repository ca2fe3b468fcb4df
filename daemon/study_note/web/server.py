"""Serving the web app on loopback, until it is stopped."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from contextlib import closing, suppress

import uvicorn

from study_note.app.imports.uploads import open_uploads
from study_note.app.phone.devices import Devices
from study_note.app.resources import load_settings
from study_note.app.workspace import Workspace
from study_note.config.places import Places
from study_note.config.settings import Settings
from study_note.system import loopback, native, streams
from study_note.system.files import write_atomically
from study_note.text.errors import StudyNoteError, cause_of
from study_note.web import routes
from study_note.web.access.computer import ComputerAccess
from study_note.web.access.gate import Gate
from study_note.web.access.phones import PhoneAccess
from study_note.web.phone import routes as phone_routes
from study_note.web.visit import AppState


def serve(places: Places, port: int, announce: Callable[[str], None]) -> None:
    """Serve the web app. `announce` is given the one-time link once the port is listening.

    With `web_url` set, it takes the proxy's port, unless the daemon's web app has that already.
    """
    settings = load_settings(places)
    _serve(places, settings, _listen(places, settings, port), announce)


def serve_phones(places: Places) -> None:
    """Serve paired devices alone, until the process that started this one closes our input."""

    def stop_with_parent(given: int) -> None:
        while os.read(given, 1):
            pass
        native.interrupt_this_process()

    threading.Thread(target=stop_with_parent, args=[streams.take_input()], daemon=True).start()
    settings = load_settings(places)
    _serve(places, settings, _listen_on(settings.proxied_port), announce=None)


def _serve(
    places: Places,
    settings: Settings,
    listener: loopback.Listener,
    announce: Callable[[str], None] | None,
) -> None:
    native.treat_stop_requests_as_ctrl_c()  # so that the uploads are deleted
    with listener, closing(Workspace(places)) as workspace, open_uploads(places) as uploads:
        site, host = AppState(workspace, uploads), f"127.0.0.1:{listener.getsockname()[1]}"
        threading.Thread(target=site.get_ready, daemon=True).start()
        computer = ComputerAccess(routes.application(site), places, host) if announce else None
        phones = None
        if settings.web_url:
            app = phone_routes.application(site.for_phones())
            phones = PhoneAccess(app, Devices(places), settings.web_url)
        config = uvicorn.Config(
            Gate(host, computer, phones),
            # With the default loop of Windows, one reset connection closes the port for good.
            loop="asyncio:SelectorEventLoop",
            lifespan="off",
            ws="none",
            log_level="error",  # an access log would hold the link, and what was searched for
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )

        def on_start() -> None:
            if announce and computer:
                announce(computer.link)

        _Server(config, on_start).run([listener])


class _Server(uvicorn.Server):
    """Calls `on_start` once Ctrl-C stops it cleanly. Any earlier, it could print a traceback."""

    def __init__(self, config: uvicorn.Config, on_start: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_start = on_start

    async def startup(self, sockets: list[loopback.Listener] | None = None) -> None:
        self._on_start()
        await super().startup(sockets)


def _listen_on(port: int) -> loopback.Listener:
    try:
        return loopback.listen(port)
    except OSError as error:
        raise StudyNoteError("web.port_taken", port=port, reason=cause_of(error)) from None


def _listen_on_last_port(places: Places) -> loopback.Listener:
    try:
        return loopback.listen(int(places.web_port.read_bytes()))
    except (OSError, ValueError, OverflowError):
        return loopback.listen(0)


def _listen(places: Places, settings: Settings, port: int) -> loopback.Listener:
    """Listen on a port. For 0, prefer the last one: a browser keeps unsaved text by address."""
    if settings.web_url and not port:
        with suppress(OSError):
            return loopback.listen(settings.proxied_port)
    listener = _listen_on(port) if port else _listen_on_last_port(places)
    with suppress(OSError):
        write_atomically(places.web_port, str(listener.getsockname()[1]).encode())
    return listener

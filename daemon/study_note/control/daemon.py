"""The daemon: its single instance, its socket, reloading its settings, and a clean stop."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

import study_note
from study_note.app.cleanup import tidy_up
from study_note.app.resources import load_settings
from study_note.config.language import of_locale
from study_note.config.places import Places
from study_note.config.settings import Settings
from study_note.control import dispatch
from study_note.control.protocol import Answer, Command
from study_note.control.server import SocketServer
from study_note.models.routes import Routes
from study_note.models.service import Models
from study_note.notes.library import Library
from study_note.providers.relay import ConnectedRelays
from study_note.recorder.logs.new_logs import NewLogs
from study_note.recorder.logs.watcher import Watcher
from study_note.recorder.maintenance import maintain
from study_note.recorder.recorder import Recorder
from study_note.service import SERVICE_MARK
from study_note.service.client import SEARCH_VARIABLES
from study_note.state.store import Store
from study_note.system import file_stamps, locks, native
from study_note.system.clock import Clock
from study_note.system.files import make_private_folder
from study_note.system.logs import log, log_failure
from study_note.system.threads import cancel, in_thread
from study_note.text.errors import StudyNoteError, explain
from study_note.text.messages import Message

_THREADS = 6
_UPGRADED = Message("daemon.upgraded")
_OLD_SETTINGS = Message("daemon.keeps_settings")


def run(places: Places) -> None:
    """Serve until the system, or Ctrl-C, asks us to stop."""

    async def main() -> None:
        daemon, loop = Daemon(places), asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(_THREADS))
        native.on_stop_request(loop, daemon.stop)
        await daemon.serve()

    asyncio.run(main())


class Daemon:
    def __init__(self, places: Places, clock: Clock | None = None) -> None:
        self._is_stopping = False
        self._due = asyncio.Event()
        self._places, self._clock = places, clock or Clock()
        self._environment = dict(os.environ)
        self._bridges = ConnectedRelays()
        self._renewing = asyncio.Lock()
        self._obeying: set[asyncio.Task[Any]] = set()
        self._code_stamp = file_stamps.stamp(study_note.__file__)
        self._settings_stamp = file_stamps.stamp(places.config_file)
        self._settings = load_settings(places)
        self._settings_problem: Message | None = None
        self._is_started = False

    def stop(self) -> None:
        self._is_stopping = True
        self._due.set()

    async def serve(self) -> None:
        with (
            _only_instance(self._places),
            closing(native.Listener(self._places.socket)) as listener,
        ):
            await self._start()
            server = SocketServer(
                self._obey, self._bridges, lambda: self.recorder.workers.unstall()
            )
            await server.start(listener)
            native.announce_readiness()
            log.info("ready", pid=os.getpid(), version=study_note.__version__)
            try:
                while not self._is_stopping:
                    self._due.clear()
                    await self._tick()
                    await self._clock.pause(self._watcher.pause, self._due)
            finally:
                await server.close()
                await self._stop()
                log.info("stopped")

    async def _tick(self) -> None:
        try:
            await self._renew()
            await self._watcher.tick()
        except Exception as error:
            log_failure("poll_failed", error)

    async def _obey(self, command: Command) -> dict[str, Any]:
        try:
            await self._renew()
        except Exception as error:
            failure = Answer.of_failure(error)
            return failure.reply(failure.text(command.language or of_locale(command.locale)))
        upgraded = _UPGRADED if file_stamps.stamp(study_note.__file__) != self._code_stamp else None
        if command.command == "_about":
            about = {
                "pid": os.getpid(),
                "vault": str(self._settings.notes_dir),
                "endpoints": await self._bridges.endpoints(),
                "stale": bool(upgraded) or command.argument not in ("", study_note.__version__),
                "service": SERVICE_MARK in self._environment,
            }
            return Answer([], about).reply("")
        warnings = self.recorder.warnings = tuple(filter(None, (upgraded, self._settings_problem)))
        if command.command == "_search" and (warnings or not self._shares_vault(command)):
            return Answer([_OLD_SETTINGS], ok=False).reply("")
        task = asyncio.create_task(dispatch.obey(self.recorder, command))
        self._obeying.add(task)
        task.add_done_callback(self._obeying.discard)
        return await task

    def _shares_vault(self, command: Command) -> bool:
        """Whether the terminal's own settings would give the same results as ours."""
        theirs = command.extra.get("variables")
        return theirs == [self._environment.get(name) for name in SEARCH_VARIABLES]

    async def _renew(self) -> None:
        """Take up changed settings, and start over if the database was lost."""
        async with self._renewing:
            before = self._settings
            if (current := file_stamps.stamp(self._places.config_file)) != self._settings_stamp:
                self._settings_stamp, self._settings_problem = current, None
                try:
                    self._settings = await in_thread(load_settings, self._places)
                except Exception as error:
                    self._settings_problem = explain(error) + _OLD_SETTINGS
            if self._is_started and (self._settings != before or self.recorder.store.is_lost):
                log.info("renewing")
                await self._stop()
            if not self._is_started:
                await self._start_or_fall_back(before)

    async def _start_or_fall_back(self, earlier: Settings) -> None:
        """Start with the new settings, or with the earlier ones if the new ones fail.

        If both fail, this raises, and the next tick or command tries again.
        """
        try:
            await self._start()
        except Exception as error:
            if self._settings == earlier:
                raise
            refused, self._settings = self._settings, earlier
            try:
                await self._start()
            except Exception:
                self._settings = refused  # the new settings were not the cause
                raise
            self._settings_problem = explain(error) + _OLD_SETTINGS

    async def _start(self) -> None:
        def assemble() -> Recorder:
            store = Store(self._places, verify=True)
            with suppress(Exception):  # if this fails, stalled turns only wait longer
                store.queue.unstall()
            try:
                library = Library(self._places, self._settings, store, self._clock)
                routes = Routes(self._settings, self._bridges, self._environment)
                return Recorder(
                    library, Models(self._settings, routes, library.vault, store.usage, self._clock)
                )
            except BaseException:
                store.database.close()
                raise

        self.recorder = await in_thread(assemble)
        recorder, places = self.recorder, self._places
        self._watcher = Watcher(
            recorder.store,
            recorder.reader,
            NewLogs(recorder.store.consent.rules, recorder.hosts, recorder.standing),
            self._clock,
            recorder.read_and_work,
            own_files=[
                places.config,
                places.config_file,
                places.state,
                places.consent,
                places.rules,
            ],
            due=self._due,
        )
        self._due.set()
        recorder.library.catalogue.watch_for_edits()
        recorder.notify_watcher = self._watcher.notice
        tidy = partial(tidy_up, places, self._settings, recorder.library.catalogue, self._clock)
        maintenance = maintain(
            self._settings, recorder.store, recorder.library.catalogue, self._clock, tidy
        )
        self._chores = [asyncio.create_task(maintenance)]
        if self._settings.web_url:
            from study_note.control.web_process import keep_up

            web = keep_up(places, self._settings.proxied_port, self._clock)
            self._chores.append(asyncio.create_task(web))
        if url := self._settings.anki_url:
            from study_note.control.anki_timer import sync_while_open

            syncing = sync_while_open(url, self._environment | places.variables, self._clock)
            self._chores.append(asyncio.create_task(syncing))
        self._is_started = True

    async def _stop(self) -> None:
        if not self._is_started:
            return
        self._is_started = False
        await cancel(self._chores)
        await self._watcher.close()
        await self.recorder.workers.close()
        await asyncio.gather(*self._obeying, return_exceptions=True)
        self.recorder.library.close()


@contextmanager
def _only_instance(places: Places) -> Iterator[None]:
    make_private_folder(places.state)
    try:
        with locks.holding_with_pid(places.daemon_lock, 0.2):
            yield
    except locks.Locked:
        pid = locks.pid_in(places.daemon_lock) or "?"
        raise StudyNoteError("daemon.already_running", pid=pid) from None

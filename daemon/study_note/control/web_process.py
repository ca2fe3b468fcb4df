"""Keeping the web app up for paired devices, as a process of its own."""

from __future__ import annotations

import asyncio
import os
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress

from study_note.config.installation import this_program
from study_note.config.places import Places
from study_note.service.restarts import RestartPauses
from study_note.system import loopback
from study_note.system.clock import Clock
from study_note.system.logs import log, log_failure

_STOP_SECONDS = 5


async def keep_up(places: Places, port: int, clock: Clock) -> None:
    """Run the web app whenever its port is free, until this task is cancelled."""
    pauses = RestartPauses()
    while True:
        began_at = clock.now()
        try:
            if _is_free(port):  # otherwise `study-note web` may be serving there
                await _run(places)
        except OSError as error:
            log_failure("web_failed", error)
        await clock.pause(pauses.after_a_run_of(clock.now() - began_at), asyncio.Event())


def _is_free(port: int) -> bool:
    with suppress(OSError), loopback.listen(port):
        return True
    return False


async def _run(places: Places) -> None:
    # It stops when its input closes, so it does not outlive even a daemon that was killed.
    process = await asyncio.create_subprocess_exec(
        *(*this_program(), "web", "--for-daemon"),
        stdin=PIPE,
        stdout=DEVNULL,
        env=os.environ | places.variables,
    )
    try:
        log.warning("web_ended", status=await process.wait())
    finally:
        if process.returncode is None:
            await _stop(process)


async def _stop(process: asyncio.subprocess.Process) -> None:
    assert process.stdin
    process.stdin.close()
    try:
        await asyncio.wait_for(process.wait(), _STOP_SECONDS)
    except TimeoutError:
        process.kill()
        await process.wait()

"""The checks that must run in the daemon, since they depend on its keys and PATH."""

from __future__ import annotations

import asyncio
from typing import NamedTuple

from study_note.app.recording.status import status
from study_note.domain.provider import ProviderError
from study_note.models.routes import Routes, host_for_any_provider
from study_note.recorder.recorder import Recorder
from study_note.service.client import PATIENCE_SECONDS
from study_note.text.messages import Message


class Finding(NamedTuple):
    check: str
    ok: bool
    message: Message


async def check_recording(recorder: Recorder, hosts: list[str]) -> list[Finding]:
    """Try the hosts' routes as far as they go with no request, and name the present problems."""
    routes = {f"route for {host}": host for host in hosts}
    if recorder.library.settings.provider and not hosts:
        routes = {"route": host_for_any_provider()}
    checks = [_route(recorder.models.routes, check, host) for check, host in routes.items()]
    of_routes, problems = await asyncio.gather(asyncio.gather(*checks), _problems(recorder))
    return [*of_routes, *problems]


async def _route(routes: Routes, check: str, host: str) -> Finding:
    try:
        provider = routes.choose(host).provider
        await asyncio.wait_for(provider.check(), PATIENCE_SECONDS - 2)
    except ProviderError as error:
        is_only_closed = error.code == "relay.not_connected"  # normal while its host is not running
        return Finding(check, is_only_closed, error.message)
    except TimeoutError:
        return Finding(check, False, Message("doctor.route_is_slow"))
    return Finding(check, True, provider.label)


async def _problems(recorder: Recorder) -> list[Finding]:
    report = await status(recorder, None, most=0)
    findings = [Finding("recording", False, problem) for problem in report.problems]
    for each in report.conversations:
        if each.grant:
            findings += [Finding(str(each.conversation), False, p) for p in each.problems]
    return findings

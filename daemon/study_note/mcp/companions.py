"""Serving a set of tools that can act outside the vault. None can switch recording.

A tool is a plain method that blocks. It runs on a thread, with a fresh instance for each call.
"""

from __future__ import annotations

import asyncio
import inspect
import time
from collections.abc import Callable
from typing import Any, get_type_hints

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ElicitRequest, ElicitRequestFormParams, InputRequiredResult, ToolAnnotations

from study_note import __version__
from study_note.app.admin import companions
from study_note.app.admin.companions import Call
from study_note.config import language
from study_note.config.installation import MANAGE
from study_note.config.places import Places
from study_note.mcp import manage
from study_note.text.errors import FORESEEN, StudyNoteError, explain
from study_note.text.messages import Message

_HEARTBEAT_SECONDS = 5
_ONLY_READS = ("_list", "_show", "_roots")
_ASKS_IN_ITS_RESULT = "2026-07-28"  # from this protocol on, a server sends no requests
_YES_OR_NO: Any = {"type": "object", "properties": {}}


class _MustAsk(Exception):
    def __init__(self, question: str) -> None:
        self.question = question


def serve(tools: str) -> None:
    places = Places()
    if tools == MANAGE:
        kind: Any = manage.ManageTools
        names, instructions = manage.TOOLS, manage.INSTRUCTIONS
    else:
        kind = companions.class_of(tools)
        names, instructions = kind.tools, kind.instructions

    def instance(call: Call, agrees: Callable[[Message, bool], bool]) -> object:
        return kind(places, agrees) if tools == MANAGE else companions.of(places, tools, call)

    server = MCPServer(
        f"study-note-{tools}", instructions=instructions, version=__version__, log_level="WARNING"
    )
    for name in names:
        hints = ToolAnnotations(read_only_hint=name.endswith(_ONLY_READS))
        server.tool(name, annotations=hints)(_as_tool(getattr(kind, name), instance))
    server.run("stdio")


def _as_tool(method: Callable[..., Any], instance: Callable[..., object]) -> Callable[..., Any]:
    async def tool(context: Context, **arguments: Any) -> Any:
        call, loop = Call(), asyncio.get_running_loop()

        def agrees(question: Message, confirm: bool) -> bool:
            return _agrees(context, loop, question.words(language.chosen()), confirm)

        try:
            return await _with_progress(
                context, call, lambda: method(instance(call, agrees), **arguments)
            )
        except _MustAsk as unasked:
            form = ElicitRequestFormParams(message=unasked.question, requested_schema=_YES_OR_NO)
            return InputRequiredResult(input_requests={"agrees": ElicitRequest(params=form)})
        except FORESEEN as error:
            raise ToolError(explain(error).words(language.chosen())) from None
        finally:
            call.cancelled.set()

    hints = get_type_hints(method, include_extras=True) | {"context": Context}
    hints["return"] |= InputRequiredResult
    _, *own = inspect.signature(method).parameters.values()
    context = inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY)
    parameters = [each.replace(annotation=hints[each.name]) for each in (*own, context)]
    described: Any = tool
    described.__signature__ = inspect.Signature(parameters, return_annotation=hints["return"])
    tool.__annotations__, tool.__doc__, tool.__name__ = hints, method.__doc__, method.__name__
    return tool


async def _with_progress(context: Context, call: Call, work: Callable[[], Any]) -> Any:
    running = asyncio.ensure_future(asyncio.to_thread(work))
    running.add_done_callback(lambda ended: ended.cancelled() or ended.exception())
    started = reported_at = time.monotonic()
    reported = ""
    while not (await asyncio.wait([running], timeout=0.25))[0]:
        if call.doing != reported or time.monotonic() - reported_at > _HEARTBEAT_SECONDS:
            reported, reported_at = call.doing, time.monotonic()
            await context.report_progress(round(reported_at - started, 2), message=reported or None)
    return running.result()


def _agrees(
    context: Context, loop: asyncio.AbstractEventLoop, question: str, confirm: bool
) -> bool:
    """Ask the person, if the agent can do that for us. Otherwise the model has to vouch."""
    if not (context.client_capabilities and context.client_capabilities.elicitation):
        return confirm
    answer: Any
    if (context.protocol_version or "") < _ASKS_IN_ITS_RESULT:
        asking = context.session.elicit_form(question, _YES_OR_NO, context.request_id)
        answer = asyncio.run_coroutine_threadsafe(asking, loop).result()
    elif not (answer := (context.input_responses or {}).get("agrees")):
        raise _MustAsk(question)
    if answer.action != "accept":
        raise StudyNoteError("prompt.declined")
    return True

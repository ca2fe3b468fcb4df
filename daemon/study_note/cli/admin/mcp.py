"""`study-note mcp`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from study_note.app.admin.companions import tool_set_names

if TYPE_CHECKING:
    ToolSet = str
else:
    ToolSet = Literal[*tool_set_names()]


def command(tools: Annotated[ToolSet, typer.Option(help="Which set of tools.")] = "tutor") -> None:
    """Serve a set of tools to an agent, over stdio. `setup` installs this."""
    if tools == "tutor":
        from study_note.mcp import server

        server.serve()
    else:
        from study_note.mcp import companions

        companions.serve(tools)

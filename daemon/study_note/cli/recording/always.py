"""`study-note always`: standing rules. They are files, so none of this needs the daemon."""

from __future__ import annotations

from typing import Annotated

import typer

from study_note.app.recording import standing_rules
from study_note.app.recording.conversation_details import is_daemon_running
from study_note.app.resources import open_recorder
from study_note.cli.options import IntoTopic, Json, Yes
from study_note.cli.output import print_json, say, words
from study_note.cli.prompts import require_agreement
from study_note.cli.typed_paths import without_stray_quote
from study_note.config.places import Places
from study_note.control.answers import rules
from study_note.control.protocol import Answer
from study_note.text.messages import Message

command = group = typer.Typer(
    help="Record every conversation that begins in a folder.", no_args_is_help=True
)
Folder = Annotated[
    str, typer.Argument(metavar="[DIR]", parser=without_stray_quote, show_default=False)
]
Host = Annotated[str, typer.Option(help="Only this agent's conversations.")]


@group.command()
def on(
    folder: Folder = ".",
    topic: IntoTopic = "",
    host: Host = "",
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Record the conversations that begin in DIR or below, from now on."""

    def confirm(everywhere: str) -> None:
        require_agreement(Message("always.everywhere", folder=everywhere), yes=yes)

    with open_recorder(Places()) as recorder:
        rule = standing_rules.add_rule(recorder, folder, confirm, topic=topic, host=host)
    answer = rules.added(rule)
    answer.lines[-1] = Message("always.how_to_stop_in_a_terminal")
    if not is_daemon_running(Places()):
        answer.lines.append(Message("status.no_daemon"))
    _show(answer, as_json=json)


@group.command()
def off(folder: Folder = ".", host: Host = "", json: Json = False) -> None:
    """End the rule for DIR, and stop recording every conversation that it began."""
    ended = standing_rules.end_rules(Places(), folder, host=host)
    _show(rules.ended(ended), as_json=json)


@group.command("list")
def list_(json: Json = False) -> None:
    """Show the rules."""
    answer = rules.listed(standing_rules.rules(Places()))
    if json:
        print_json(answer.data["rules"])
    else:
        say(*answer.lines)


def _show(answer: Answer, *, as_json: bool) -> None:
    if as_json:
        print_json({"ok": True, "text": "\n".join(map(words, answer.lines)), **answer.data})
    else:
        say(*answer.lines)

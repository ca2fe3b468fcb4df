"""`study-note always`: standing rules. They are files, so none of this needs the daemon."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from study_note.cli.output import print_json, say, words
from study_note.cli.terminal import Json, Yes, require_agreement
from study_note.config.places import Places
from study_note.text.messages import Message

if TYPE_CHECKING:
    from study_note.control.protocol import Answer

app = typer.Typer(help="Record every conversation that begins in a folder.", no_args_is_help=True)
Folder = Annotated[str, typer.Argument(metavar="[DIR]", show_default=False)]
Host = Annotated[str, typer.Option(help="Only this agent's conversations.")]


@app.command()
def on(
    folder: Folder = ".",
    topic: Annotated[str, typer.Option(help="The topic to put the notes in.")] = "",
    host: Host = "",
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Record the conversations that begin in DIR or below, from now on."""
    from study_note.app.recording import standing_rules
    from study_note.app.resources import open_recorder
    from study_note.control import rule_replies
    from study_note.service import client

    def confirm(everywhere: str) -> None:
        require_agreement(Message("always.everywhere", folder=everywhere), yes=yes)

    with open_recorder(Places()) as recorder:
        rule = standing_rules.add_rule(recorder, folder, confirm, topic=topic, host=host)
    answer = rule_replies.added(rule)
    answer.lines[-1] = Message("always.how_to_stop_in_a_terminal")
    if not client.about(Places()):
        answer.lines.append(Message("status.no_daemon"))
    _show(answer, as_json=json)


@app.command()
def off(folder: Folder = ".", host: Host = "", json: Json = False) -> None:
    """End the rule for DIR, and stop recording every conversation that it began."""
    from study_note.app.recording import standing_rules
    from study_note.control import rule_replies
    from study_note.state.consent import Consent

    ended = standing_rules.end_rules(Consent(Places().consent), folder, host=host)
    _show(rule_replies.ended(ended), as_json=json)


@app.command("list")
def list_(json: Json = False) -> None:
    """Show the rules."""
    from study_note.control import rule_replies
    from study_note.state.rules import Rules

    answer = rule_replies.listed(Rules(Places().rules).all())
    if json:
        print_json(answer.data["rules"])
    else:
        say(*answer.lines)


def _show(answer: Answer, *, as_json: bool) -> None:
    if as_json:
        print_json({"ok": True, "text": "\n".join(map(words, answer.lines)), **answer.data})
    else:
        say(*answer.lines)

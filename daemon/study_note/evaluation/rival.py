"""The baseline that a note has to beat: asking the chat itself for notes, at its end."""

from __future__ import annotations

import json
import re
from pathlib import Path

from study_note.domain.provider import InvalidReply
from study_note.domain.values import Conversation, well_formed
from study_note.evaluation.dialogues import Dialogue
from study_note.models.prompt import Prompt, Purpose
from study_note.models.service import Models

REQUEST = (
    "Turn this conversation into study notes that I can come back to in a month, "
    "with a few flashcards. Fix anything that you got wrong."
)
SYSTEM = (
    "You are the assistant in the conversation that the user message holds as JSON. Answer its "
    "last message as you would in the chat, in Markdown and in the conversation's language. "
    'Reply with one JSON object and nothing else: {"reply": "..."}'
)
_SCHEMA: dict[str, object] = {
    "type": "object",
    "properties": {"reply": {"type": "string"}},
    "required": ["reply"],
    "additionalProperties": False,
}


async def write_note(
    models: Models, host: str, dialogue: Dialogue, position: int, folder: Path
) -> None:
    """Ask for one dialogue's notes, with one request, and save them in `folder`."""
    messages = [
        {"role": role, "content": content}
        for said in dialogue.history
        for role, content in (("user", said.user), ("assistant", said.bot))
    ]
    conversation = {"messages": [*messages, {"role": "user", "content": REQUEST}]}
    prompt = Prompt(system=SYSTEM, message=conversation, schema=_SCHEMA, read=_reply_in)
    purpose = Purpose(
        conversation=Conversation(host, f"eval-{position}"), item="rival", is_bulk=True
    )
    note = await models.ask(prompt, purpose, permit=lambda: None)
    (folder / f"rival-{position:02}.md").write_text(note, encoding="utf-8")


def notes_in(folder: Path) -> dict[int, str]:
    """Map each dialogue's position, from 1, to the rival's notes of it."""
    named = ((re.fullmatch(r"rival-(\d+)\.md", file.name), file) for file in folder.glob("*.md"))
    return {int(name[1]): file.read_text(encoding="utf-8") for name, file in named if name}


def _reply_in(text: str) -> str:
    try:
        reply = json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))[0]["reply"]
    except (ValueError, KeyError):
        raise InvalidReply("reply.broken_json") from None
    return well_formed(str(reply))

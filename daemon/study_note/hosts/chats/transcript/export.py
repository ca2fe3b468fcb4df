"""A file that holds one saved chat. It has no ids, so they are made from its words."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from study_note.domain.values import Conversation, digest
from study_note.hosts.chats.transcript import leftovers, speakers, terminal
from study_note.hosts.chats.transcript.speakers import Dialogue, Speech
from study_note.hosts.contracts.export import Chat, ExportSource, Said, seconds, transcript_of
from study_note.hosts.contracts.source import Log, LogError, Reading
from study_note.hosts.reading.questions import stand_in, without_injected
from study_note.system.files import read_text
from study_note.text.dates import seconds_of
from study_note.text.messages import Message

_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")  # in output that was saved from a terminal
MAX_BYTES = 32 << 20
_TELLING_LETTERS = 400  # of the first answer; classmates may begin with the very same question
_GREETING_LETTERS, _REPLY_TO_A_GREETING = 12, 120
_TITLE = re.compile(r"^(?:title:[ \t]*|# +)(\S.*)", re.M)
_YEAR_FIRST = re.compile(r"(?<!\d)(20\d\d)[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)(?!\d)")
_YEAR_LAST = re.compile(r"(?<!\d)(\d\d?)[/.](\d\d?)[/.](20\d\d)(?!\d)")


class SavedChats(ExportSource):
    suffixes = (".md", ".markdown", ".txt")

    def read(self, path: Path) -> Iterator[tuple[Log, Reading]]:
        if not (text := self._text_of(path)):
            return
        dialogue = terminal.dialogue_in(text) or speakers.dialogue_in(text)
        if not dialogue:
            return
        if dialogue.doubt:
            first, second = dialogue.doubt
            raise LogError("transcript.ambiguous", path=path, first=first, second=second)
        began_at = _day_in(dialogue.header) or path.stat().st_mtime
        chat = Chat("", _title_in(dialogue.header), list(_messages(dialogue, began_at)))
        if (transcript := transcript_of(chat)).turns:
            yield Log(Conversation(self.name, _id_of(chat.messages)), path), transcript

    def advice(self, path: Path) -> Message | None:
        is_text = path.is_file() and path.suffix.lower() in self.suffixes
        return Message("transcript.no_speakers", path=path) if is_text else None

    def _text_of(self, path: Path) -> str:
        """Read a file. Only one that is named as text is worth an error."""
        problem = Message("file.too_large", file=path, mib=MAX_BYTES >> 20)
        if path.stat().st_size <= MAX_BYTES:
            with suppress(UnicodeDecodeError):
                if "\0" not in (text := read_text(path)):
                    return _COLOUR_CODE.sub("", text)
            problem = Message("file.not_utf8", file=path)
        if path.suffix.lower() in self.suffixes:
            raise LogError(problem)
        return ""


def _messages(dialogue: Dialogue, began_at: float) -> Iterator[Said]:
    """Give each speech an id, and a time that keeps their order."""
    times_said = Counter[str]()
    for position, speech in enumerate(dialogue.speeches):
        text = _text_of(speech)
        words = re.sub(r"[\W_]+", "", text)
        times_said[words] += 1
        name = digest(f"{words} {times_said[words]}", 16)
        yield Said(name, speech.is_question, text, began_at + position, attached=stand_in())


def _text_of(speech: Speech) -> str:
    text = leftovers.removed_from(speech.text, is_an_answer=not speech.is_question)
    return without_injected(text) if speech.is_question else text


def _id_of(messages: list[Said]) -> str:
    """Name a chat by its first real exchange, which a longer copy in any shape has too."""
    exchanges = [
        (_letters(asked.text), _letters(said.text))
        for asked, said in pairwise(messages)
        if asked.is_question and not said.is_question
    ]
    real = (
        (question, answer)
        for question, answer in exchanges
        if len(question.encode()) > _GREETING_LETTERS or len(answer.encode()) > _REPLY_TO_A_GREETING
    )
    return digest(" ".join(next(real, exchanges[0])), 16)


def _letters(text: str) -> str:
    """Keep what does not depend on how a chat was saved: no markup, list number or address."""
    prose = re.sub(
        r"(?m)^\s*(?:```|~~~).*|\]\(\S*\)|^\s*\d+[.)] ", "", text[: 20 * _TELLING_LETTERS]
    )
    return re.sub(r"[\W_]+", "", prose)[:_TELLING_LETTERS]


def _title_in(header: str) -> str:
    title = found[1].strip().strip("\"'*") if (found := _TITLE.search(header)) else ""
    return "" if title.lower() in ("transcript", "chatgpt", "claude") else title


def _day_in(header: str) -> float:
    """Read the first date of a file's header. 0 if it has none, or day and month may be swapped."""
    with suppress(ValueError):
        if found := _YEAR_FIRST.search(header):
            year, month, day = map(int, found.groups())
        elif found := _YEAR_LAST.search(header):
            month, day, year = sorted(map(int, found.groups()))
            if month != day <= 12:
                return 0
        else:
            return 0
        return seconds(seconds_of(datetime(year, month, day)))
    return 0

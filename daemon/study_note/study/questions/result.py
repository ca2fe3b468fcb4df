"""What reading a file of questions comes to."""

from __future__ import annotations

from typing import NamedTuple
from unicodedata import normalize

from study_note.language import Text
from study_note.values import Card, digest

NO_ANSWER = Text("it has no answer; add an `Answer:` line", "没有答案；请加一行“答案：”")
NO_QUESTION = Text("there is no question before this answer", "这个答案之前没有问题")
STRAY = Text("this text belongs to no question", "这段文字不属于任何问题")
CLOZE = Text("cloze items are not imported", "不导入填空题")
ONE_SIDED = Text("a row needs a question and an answer", "每行都需要问题和答案")


class Unused(NamedTuple):
    line: int  # from 1
    last_line: int
    reason: Text


class QuestionSet:
    def __init__(self, title: str) -> None:
        self.title = " ".join(title.split())
        self.cards: list[Card] = []
        self.unused: list[Unused] = []
        self._line_of: dict[str, int] = {}

    def add(self, lines: tuple[int, int], front: str, back: str, hints: list[str]) -> None:
        # Another editor's way to save accents and spaces makes no new question.
        card_id = digest(normalize("NFC", f"{self.title} {front}").replace("\xa0", " "), 12)
        if first := self._line_of.get(card_id):
            repeats = Text(f"it repeats the question on line {first}", f"与第 {first} 行的问题重复")
            self.unused.append(Unused(*lines, repeats))
        else:
            self._line_of[card_id] = lines[0]
            self.cards.append(Card(front, back, card_id, tuple(filter(None, hints))))

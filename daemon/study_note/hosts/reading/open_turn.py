"""A question that waits for its answer, while a reader goes through a log."""

from __future__ import annotations

from dataclasses import dataclass, field

from study_note.domain.values import Turn
from study_note.hosts.reading.narration import Narration
from study_note.hosts.reading.quiz import QuizDetector


@dataclass
class OpenTurn:
    id: str
    question: str
    began_at: float
    quiz: QuizDetector
    project: str = ""
    inherited: bool = False
    is_using_tools: bool = False  # a prompt that is typed now belongs to this question
    narration: Narration = field(default_factory=Narration)

    def __post_init__(self) -> None:
        self.quiz.begin_turn()

    def add_prompt(self, text: str) -> None:
        self.question += f"\n\n{text}"

    def hear_tools(self, names: list[str], commentary: str) -> None:
        self.is_using_tools = True
        self.narration.hear(commentary)
        for name in names:
            self.quiz.hear_tool(name)
            self.narration.hear_tool(name)

    def answered(self, answer_id: str, answer: str, *, model: str = "", provider: str = "") -> Turn:
        return Turn(
            id=self.id,
            answer_id=answer_id,
            question=self.question,
            answer=answer,
            began_at=self.began_at,
            model=model,
            provider=provider,
            events=(self.id, answer_id),
            inherited=self.inherited,
            tutoring=self.quiz.covers(self.question, answer),
            narration=self.narration.besides(answer),
            project=self.project,
        )

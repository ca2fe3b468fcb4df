"""One question as it is gathered, and the two sides of the card that it makes."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from study_note.study.questions.blocks import Block, Kind
from study_note.text.prose import in_prose

COMMENT = re.compile(r"<!--\s*+(?:(answer|options|hint)\s*+\d*+\s*+[:：])?(.*?)-->", re.I | re.S)
TICK = re.compile(r"(?<!\s)\s*+(?:[✅☑✓✔]\ufe0f?|[(（](?:correct|对)[)）])", re.I)
_BETWEEN_OPTIONS = re.compile(
    r"(?<!\s)(?:\s*+\|\s*+|\s*+(?:&emsp;)++\s*+|\s{3,}+| ?\u2003\s*+)(?=[✅☑✓✔*\s]*+[A-H][.)、．])"
)


@dataclass
class Item:
    start: Block
    last_line: int
    prompt: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)
    after_options: list[str] = field(default_factory=list)
    answer: list[str] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)
    running: list[str] | None = None  # the part that plain text continues
    step: int = 0  # the number of the latest step of a list in that part

    @property
    def is_paired(self) -> bool:
        return self.start.kind is Kind.QUESTION

    @property
    def has_key(self) -> bool:
        return any(map(str.strip, self.answer)) or any(map(TICK.search, self.options))

    def continue_with(self, block: Block) -> None:
        assert self.running is not None
        self.running += [*[""] * block.gap, block.raw]

    def run_on(self, part: list[str] | None) -> None:
        self.running, self.step = part, 0

    def add_answer(self, text: str) -> None:
        self.answer.append(text)
        self.run_on(self.answer)
        self.step = 1 if re.match(r"1[.)、]", text) else 0

    def add_options(self, line: str) -> None:
        row = _BETWEEN_OPTIONS.split(line.strip().removeprefix("- "))
        bold = [option for option in row if _without_bold(option) != option]
        marked = bold if len(row) > 1 and len(bold) == 1 else []
        for option in row:
            tick = " ✓" if option in marked else ""
            self.options.append(_without_bold(option) + tick)
        self.run_on(self.after_options)

    def add_comments(self, text: str) -> None:
        for label, content in COMMENT.findall(text):
            content = " ".join(line.strip() for line in content.split("\n")).strip()
            if label.lower() == "options":
                self.options += [option.strip() for option in content.split("|")]
            else:
                (self.answer if label.lower() == "answer" else self.hints).append(content)

    def sides(self) -> tuple[str, str]:
        options = [TICK.sub("", option).strip() for option in self.options]
        marked = [o for o, raw in zip(options, self.options, strict=True) if TICK.search(raw)]
        key, newline, reason = "\n".join(self.answer).strip("\n").rstrip().partition("\n")
        if len(key.strip()) == 1:
            key = next((option for option in options if option[:1] == key.strip().upper()), key)
        front = ["\n".join(self.prompt).strip(), "\n".join(f"- {option}" for option in options)]
        back = [key + newline + reason or "; ".join(marked)]
        # What follows the options explains a tick, or else still belongs to the question.
        is_explanation = marked and not key
        (back if is_explanation else front).append("\n".join(self.after_options).strip())
        return "\n\n".join(filter(None, front)), "\n\n".join(filter(None, back))


def _without_bold(option: str) -> str:
    """Remove an option's bold marks, keeping a lone `**` or one in code, which is a power."""
    return in_prose(option, lambda prose: re.sub(r"(?<![\w)])\*\*(\S.*?)\*\*", r"\1", prose))

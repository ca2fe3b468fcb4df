"""Reading a Markdown question file: dsh-teacher's format, and the looser ones that it accepts."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from unicodedata import normalize

from study_note.values import Card, digest
from study_note.vault.head import FRONT_MATTER

_NUMBERED = re.compile(
    r"(?:#{1,6}\s*)?(?:\*\*)?(?:Q\d+\s*[:：.]|\d+[)）、．]|\d+\.(?!\d))(?:\*\*)?\s*(.*)", re.I
)
_PAIRED = re.compile(r"(?:[-*]\s+)?(?:\*\*)?(?:Q|Question|问|问题)\s*[:：](?:\*\*)?\s*(.*)")
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_LABELLED = (
    r"[>\s]*(?:[-*]\s+)?(?:→\s*)?(?:\*\*)?(?:{})(?:\s*\d+)?(?:\*\*)?\s*[:：](?:\*\*)?\s*(.*)"
)
_ANSWER = re.compile(_LABELLED.format("(?:correct )?answer|(?:正确)?答案"), re.I)
_PAIRED_ANSWER = re.compile(_LABELLED.format("A|答"))
_HINT = re.compile(_LABELLED.format("key ?words?|trap|clue|hint|关键词|陷阱|线索|提示"), re.I)
_COMMENT = re.compile(r"<!--\s*(?:(answer|options|hint)\s*\d*\s*[:：])?\s*(.*?)\s*-->", re.I | re.S)
_OPTION = re.compile(r"\s*(?:[-*]\s+)?[✅☑✓✔\ufe0f\s]*(?:\*\*)?[A-H][.)、．]\s*\S")
_BETWEEN_OPTIONS = re.compile(
    r"(?:\s*\|\s*|\s*(?:&emsp;|\u2003)+\s*|\s{3,})(?=[✅☑✓✔*\s]*[A-H][.)、．])"
)
_MARK = re.compile(r"\s*(?:[✅☑✓✔]\ufe0f?|[(（](?:correct|对)[)）])", re.I)
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")


@dataclass
class QuestionSet:
    title: str
    cards: list[Card] = field(default_factory=list)
    unused: list[tuple[int, str]] = field(default_factory=list)  # a line number, and why


@dataclass
class _Item:
    line: int
    prompt: list[str]
    is_heading: bool = False  # unnumbered, so perhaps only the name of a chapter
    is_paired: bool = False  # begun by a bare `Q:`, so `A:` is its answer and no option
    answer: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)
    running: list[str] | None = None  # the part that a plain next line continues

    @property
    def awaits_prompt(self) -> bool:
        """Under a number, a `Question:` line is part of that item."""
        return self.running is self.prompt and not (self.is_heading or self.is_paired)

    def take(self, line: str) -> None:
        comments = _COMMENT.findall(line)
        if comments and not _COMMENT.sub("", line).strip():
            for label, text in comments:
                parts = {"answer": self.answer, "options": self.options}
                texts = text.split("|") if label.lower() == "options" else [text]
                parts.get(label.lower(), self.hints).extend(map(str.strip, texts))
            self.running = None
        elif labelled := _ANSWER.fullmatch(line) or (
            self.is_paired and _PAIRED_ANSWER.fullmatch(line)
        ):
            text = labelled[1].strip()
            self.answer.append(text.removesuffix("**") if text.count("**") == 1 else text)
            self.running = self.answer
        elif labelled := _HINT.fullmatch(line):
            self.hints.append(labelled[1].strip())
            self.running = None
        elif not self.answer and _OPTION.match(line):
            row = _BETWEEN_OPTIONS.split(line.strip().removeprefix("- "))
            bold = [option for option in row if "**" in option]
            marked = bold if len(row) > 1 and len(bold) == 1 else []
            self.options += [o.replace("**", "") + " ✓" * (o in marked) for o in row]
            self.running = None
        elif self.running is not None and line.strip() != "---":
            self.running.append(line)

    def sides(self) -> tuple[str, str]:
        options = [_MARK.sub("", option).strip() for option in self.options]
        marked = [o for o, raw in zip(options, self.options, strict=True) if _MARK.search(raw)]
        answer = "\n".join(self.answer).strip()
        lettered = (o for o in options if len(answer) == 1 and o[:1] == answer.upper())
        front = "\n".join(self.prompt).strip() + "\n" * bool(options)
        front += "".join(f"\n- {option}" for option in options)
        return front.strip(), next(lettered, answer) or "; ".join(marked)


def read(text: str, fallback_title: str) -> QuestionSet:
    """`text` has LF line ends. Unlike dsh-teacher, this leaves code blocks alone."""
    front_matter = FRONT_MATTER.match(text)
    named = re.search(r"(?m)^title:[ \t]*(.+)", front_matter[0]) if front_matter else None
    title = named[1].strip().strip("\"'") if named else ""
    skipped = front_matter[0].count("\n") + 1 if front_matter else 0
    items: list[_Item] = []
    item, fence = None, ""
    for number, line in _joined_comments(text.split("\n"), skipped):
        opens = _FENCE.match(line)
        if fence or opens:
            if opens and opens[1].startswith(fence):
                fence = "" if fence else opens[1]
            if item and item.running is not None:
                item.running.append(line)
        elif (numbered := _NUMBERED.fullmatch(line.rstrip())) and not _continues(item, line):
            items.append(item := _begun(number, numbered[1]))
        elif (paired := _PAIRED.fullmatch(line.rstrip())) and not (item and item.awaits_prompt):
            items.append(item := _begun(number, paired[1]))
            item.is_paired = True
        elif heading := _HEADING.fullmatch(line.rstrip()):
            if heading[1] == "#":
                title, item = title or heading[2], None
            elif heading[2].lower().strip(":： ") not in ("hints", "hint", "提示"):
                items.append(item := _begun(number, heading[2]))
                item.is_heading = True
        elif item:
            item.take(line)
        elif _ANSWER.fullmatch(line) or re.match(r"\s*<!--\s*answer", line, re.I):
            items.append(_Item(number, []))
    return _collected(title or fallback_title, items)


def _joined_comments(lines: list[str], start: int) -> list[tuple[int, str]]:
    """Number the lines, with a comment that runs over several as one."""
    joined: list[tuple[int, str]] = []
    for number, line in enumerate(lines[start:], start + 1):
        last = joined[-1][1] if joined else ""
        if last.lstrip().startswith("<!--") and "-->" not in last and line.strip()[:1] not in "#":
            joined[-1] = joined[-1][0], f"{last} {line.strip()}"
        else:
            joined.append((number, line))
    return joined


def _continues(item: _Item | None, line: str) -> bool:
    """Under an answer's label with nothing after it, a numbered list is that answer."""
    if not item or item.running is not item.answer or item.answer[0] or not line[0].isdigit():
        return False
    steps = sum(bool(_NUMBERED.fullmatch(step)) for step in item.answer)
    return line.startswith(f"{steps + 1}.") and (not steps or bool(item.answer[-1].strip()))


def _begun(number: int, text: str) -> _Item:
    prompt, arrow, answer = text.partition("→")
    comments = "".join(match[0] for match in _COMMENT.finditer(prompt))
    prompt = _COMMENT.sub("", prompt).strip()
    item = _Item(number, [prompt.replace("**", "") if prompt.count("**") == 1 else prompt])
    item.running = item.prompt
    if arrow:
        item.take(answer if _ANSWER.fullmatch(answer) else f"Answer: {answer}")
    if comments:
        item.take(comments)
    return item


def _collected(title: str, items: list[_Item]) -> QuestionSet:
    found, first_seen = QuestionSet(" ".join(title.split())), dict[str, int]()
    for item in items:
        front, back = item.sides()
        if not front:
            found.unused.append((item.line, "there is no question before this answer"))
        elif not back:
            if not item.is_heading or item.options or item.prompt[0].endswith(("?", "？")):
                found.unused.append((item.line, "it has no answer; add an `Answer:` line"))
        elif front in first_seen:
            found.unused.append((item.line, f"it repeats the question on line {first_seen[front]}"))
        else:
            first_seen[front] = item.line
            # Another editor's way to save accents and spaces makes no new question.
            card_id = digest(normalize("NFC", f"{found.title} {front}").replace("\xa0", " "), 12)
            found.cards.append(Card(front, back, card_id, tuple(filter(None, item.hints))))
    return found

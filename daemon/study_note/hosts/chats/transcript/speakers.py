"""Finding the two speakers of a saved chat, from the labels that its lines begin with.

Labels that are spelt alike are one speaker's. Of all the pairs of speakers that take turns from
the file's start, the one with the best-known names is taken.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from heapq import merge
from itertools import pairwise, permutations
from typing import NamedTuple

from study_note.hosts.chats.transcript.leftovers import outside_code

_LABEL = re.compile(
    r"(?P<before>[^\w`|\"'“(（$\\]{0,12}?_?[*_]{0,3}[^\w`|]{0,4}?)"
    r"(?P<name>[^\W\d_](?:[^\W_]|[.-]|(?<! ) (?=[^\W_])){0,27}?)"
    r"(?P<said> said| ?说| asked| replied)?"
    r"(?: ?[(（\[][^()（）\[\]]{1,80}[)）\]]| [-·—] [\d/:., APM-]{5,30})?"
    r"(?P<after>[*_\]]{0,3}(?: ?[:：])?[*_\]]{0,3})"
    r"(?:[^\w:：]*$|(?:(?<=[:*_]) +|(?<=：)|(?<=：\*\*))(?P<words>\S.*))"
)
_LONGEST_LABEL_LINE = 160
_MOST_HEADER_CHARS, _MOST_UNKNOWN_HEADER_CHARS = 3000, 500
_MOST_SPEAKERS_TRIED = 12
_HEADER_LINE = re.compile(r"#|[-*_=]{3}|[*_]+[^*_]+[*_]|[\w ]{1,20}[:：] |<!--|>|!\[|$")
_A_QUESTION = re.compile(r"(?m)^(?!# )(?:\W*\d+[.)、] ?\D|.*[?？]\W*$)|^##")
_CHATTY = re.compile(
    r"(?im)\A\s*(?:sure|certainly|of course|great question|当然)[!,！，]|^\s*copy code$"
)


class _Role(Enum):
    PERSON = auto()
    AI = auto()
    CARD = auto()  # a label of a question file
    PART = auto()  # a part of an ordinary document
    UNKNOWN = auto()


_NAMES = {
    _Role.PERSON: r"you|user|me|human|prompt|我|[你您]|用户|提问者?|使用者",
    _Role.AI: r"(?:\w+ )?(?:chat ?gpt|gpt|claude|gemini|deepseek|copilot|cursor|codex|grok|kimi"
    r"|qwen|bard|bing|llama|mistral|perplexity|opencode|cascade)(?:[ .-]?\w+){0,3}"
    r"|(?:ai )?assistant|ai|agent|(?:chat)?bot|model|response|(?:AI ?)?助手|豆包|元宝|通义(?:千问)?"
    r"|文心一言|模型",
    _Role.CARD: r"[qa]\d*|(?:question|answer)(?: \d+)?|front|back|hint|问题? ?\d*|答案?|回答|提示",
    _Role.PART: r"input|output|problem|solution|example|explanation|term|definition|pros|cons|note"
    r"|before|after|good|bad|do|don't|true|false|code|result|title|date|source|summary|step|usage"
    r"|输入|输出|示例|解释|解析|题目|优点|缺点|注意",
}


class Speech(NamedTuple):
    is_question: bool
    text: str


class Dialogue(NamedTuple):
    header: str
    speeches: list[Speech]
    doubt: tuple[str, str] | None = None  # two labels that might as well be a question file's


class _Label(NamedTuple):
    line: int
    words: str  # what follows on its line


@dataclass(frozen=True, slots=True)
class _Speaker:
    name: str
    style: str
    role: _Role
    labels: list[_Label]

    @property
    def stands_alone(self) -> bool:
        return not any(label.words for label in self.labels)

    @property
    def has_initials(self) -> bool:
        return self.role is _Role.UNKNOWN and bool(re.fullmatch("[A-Z]{1,3}", self.name))


def dialogue_in(text: str) -> Dialogue | None:
    lines = text.split("\n")
    found = _speakers_in(lines)
    pairs = [pair for pair in permutations(_candidates(found), 2) if _take_turns(*pair, lines)]
    if not pairs:
        return _single_exchange(found, lines)
    person, ai = min(pairs, key=lambda pair: _rank(*pair))
    first = min(person.labels[0], ai.labels[0]).line
    if any(label.line < first for label in _labels_of_cards(found, lines)):
        return None  # a question file, in which an answer quotes a chat
    rest = [each for each in found if each is not person and each is not ai]
    asking = [each for each in rest if _is_respelt(each, person)]
    answering = [each for each in rest if _is_respelt(each, ai) or _answers_like(each, ai)]
    dialogue = _cut(lines, _labels_of(person, *asking), _labels_of(ai, *answering))
    if person.role is ai.role is _Role.CARD:
        answers = [speech.text for speech in dialogue.speeches if not speech.is_question]
        if 2 * sum(bool(_CHATTY.search(answer)) for answer in answers) < len(answers) + 1:
            return None
    elif not _is_doubtful(person, ai):
        return dialogue
    return dialogue._replace(doubt=(person.name, ai.name))


def _speakers_in(lines: list[str]) -> list[_Speaker]:
    labels = defaultdict[tuple[str, str], list[_Label]](list)
    for number in outside_code(lines):
        line = lines[number].rstrip()
        start = line[:_LONGEST_LABEL_LINE].replace("\xa0", " ")  # a copy of a web page has those
        found = _LABEL.match(start) if line[:1].strip() else None
        if not found or found["before"][:2] in ("- ", "* ", "+ "):
            continue
        words = line[found.start("words") :] if found["words"] else ""
        if words and not re.search("[:：]", found["after"]):
            continue
        style = "said" if found["said"] else found["before"].replace(" ", "") + found["after"]
        style = re.sub(r"[^\x00-\x7f]", "", style.replace("：", ":").replace(" ", ""))
        labels[found["name"], style].append(_Label(number, words))
    return [_Speaker(name, style, _role_of(name), its) for (name, style), its in labels.items()]


def _role_of(name: str) -> _Role:
    known = (role for role, names in _NAMES.items() if re.fullmatch(names, name, re.I))
    return next(known, _Role.UNKNOWN)


def _candidates(found: list[_Speaker]) -> list[_Speaker]:
    """Keep the speakers that could be one of the first two. A bare word needs a known name."""
    known = [each for each in found if each.role in (_Role.PERSON, _Role.AI)]
    others = (each for each in found if each.role in (_Role.CARD, _Role.UNKNOWN) and each.style)
    earliest = [each for each in others if each.role is _Role.CARD or len(each.name.split()) < 3]
    repeated = [each for each in earliest if len(each.labels) > 1 or each.has_initials]
    return [
        *known[:_MOST_SPEAKERS_TRIED],
        *repeated[:_MOST_SPEAKERS_TRIED],
        *(each for each in earliest[:2] if each not in repeated),
    ]


def _take_turns(person: _Speaker, ai: _Speaker, lines: list[str]) -> bool:
    if person.role is _Role.AI or ai.role is _Role.PERSON:
        return False
    order = [asks for _, asks in _in_order(person.labels, ai.labels)]
    exchanges = sum(asked and not following for asked, following in pairwise(order))
    header = "\n".join(lines[: min(person.labels[0], ai.labels[0]).line][:_MOST_HEADER_CHARS])
    if person.role is _Role.PERSON and ai.role is _Role.AI:
        is_alike = person.style == ai.style or (person.stands_alone and ai.stands_alone)
        return is_alike and exchanges > 0 and len(header) <= _MOST_HEADER_CHARS
    is_telling = exchanges > 1 or (person.has_initials and ai.has_initials) or ai.role is _Role.AI
    is_regular = order[0] and 3 * exchanges >= 2 * max(len(person.labels), len(ai.labels))
    is_alike = person.style == ai.style and exchanges > 0
    is_typed = person.has_initials and person.stands_alone and person.name not in "ABCDE"
    is_first = len(header) <= _MOST_UNKNOWN_HEADER_CHARS
    is_first &= is_typed or not _A_QUESTION.search(header)
    return is_telling and is_regular and is_alike and is_first


def _rank(person: _Speaker, ai: _Speaker) -> tuple[int, bool, bool, int, int]:
    """Put known names first, then labels that are marked as such, then the earliest."""
    unknown = (person.role is not _Role.PERSON) + (ai.role is not _Role.AI)
    is_bare = not (person.style and ai.style)
    return unknown, is_bare, person.style != ai.style, person.labels[0].line, ai.labels[0].line


def _labels_of(*speakers: _Speaker) -> list[_Label]:
    return sorted(label for each in speakers for label in each.labels)


def _labels_of_cards(found: list[_Speaker], lines: list[str]) -> list[_Label]:
    """List the labels of a question file. A lone top heading, such as `# Q3`, is a title."""
    labels = _labels_of(*(each for each in found if each.role is _Role.CARD))
    headings = [label for label in labels if lines[label.line].startswith("# ")]
    return labels if len(headings) > 1 else [label for label in labels if label not in headings]


def _is_respelt(other: _Speaker, speaker: _Speaker) -> bool:
    """Whether labels that were typed by hand, such as `S:` and `# S:`, are one speaker's."""
    return other.name == speaker.name and other.has_initials and other.stands_alone


def _answers_like(other: _Speaker, ai: _Speaker) -> bool:
    """Whether a speaker is the same AI under another name, or a second one."""
    is_named_alike = other.role is ai.role is _Role.AI or (other.has_initials and ai.has_initials)
    is_set_alike = other.style == ai.style and other.stands_alone == ai.stands_alone
    is_a_heading = not ai.style.strip("#*_") and not other.name.startswith(ai.name[:3])
    is_a_part = other.name.lower() in ("model", "response", "agent", "模型")
    return is_named_alike and is_set_alike and not (is_a_heading or is_a_part)


def _is_doubtful(person: _Speaker, ai: _Speaker) -> bool:
    if {person.name.lower(), ai.name.lower()} & {"prompt", "response"}:
        return _Role.CARD in (person.role, ai.role)
    is_known = person.role is _Role.PERSON or ai.role is _Role.AI
    is_marked = person.stands_alone and ai.stands_alone and ":" in person.style
    return not is_known and (not is_marked or _Role.CARD in (person.role, ai.role))


def _single_exchange(found: list[_Speaker], lines: list[str]) -> Dialogue | None:
    """Read a page that was selected from its only question on, which leaves out that label."""
    ai = next((each for each in found if each.role is _Role.AI and each.style == "said"), None)
    return _cut(lines, [], ai.labels) if ai else None


def _in_order(asking: list[_Label], answering: list[_Label]) -> Iterator[tuple[_Label, bool]]:
    return merge(((each, True) for each in asking), ((each, False) for each in answering))


def _cut(lines: list[str], asking: list[_Label], answering: list[_Label]) -> Dialogue:
    labels = list(_in_order(asking, answering))
    ends = [*(label.line for label, _ in labels[1:]), len(lines)]
    speeches = [
        Speech(asks, "\n".join([label.words, *lines[label.line + 1 : end]]))
        for (label, asks), end in zip(labels, ends, strict=True)
    ]
    header_end = first = labels[0][0].line
    if not speeches[0].is_question:
        unlabelled = (at for at in range(first) if not _HEADER_LINE.match(lines[at].strip()))
        if (header_end := next(unlabelled, first)) < first:
            speeches.insert(0, Speech(True, "\n".join(lines[header_end:first])))
    return Dialogue("\n".join(lines[:header_end]), speeches)

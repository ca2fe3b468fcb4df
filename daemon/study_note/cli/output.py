"""Printing messages in the person's language."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable
from functools import cache

from study_note.config import language
from study_note.text.display import printable, shown
from study_note.text.errors import UsageError, explain
from study_note.text.messages import Message

spoken = cache(language.chosen)


def words(message: Message) -> str:
    return shown(message.words(spoken()))


def say(*messages: Message, aside: bool = False) -> None:
    """Print messages. `aside` sends them to stderr, to keep them out of a command's JSON."""
    for message in messages:
        print(words(message), file=sys.stderr if aside else sys.stdout, flush=True)


def warn(problems: Iterable[Message]) -> None:
    for problem in problems:
        print(f"! {words(problem)}", file=sys.stderr)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2))


def failure_as_json(error: Exception) -> str:
    problem, kind = explain(error), "usage" if isinstance(error, UsageError) else "failed"
    return json.dumps({"ok": False, "text": words(problem), "code": problem.code, "error": kind})

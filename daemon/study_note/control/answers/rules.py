"""What is said about standing rules, in a conversation and in a terminal alike."""

from __future__ import annotations

import os
from datetime import UTC, datetime

from study_note.app.recording.standing_rules import EndedRules, Rule
from study_note.control.protocol import Answer
from study_note.text.messages import Message


def added(rule: Rule) -> Answer:
    done = Message("always.done", which=_which(rule), folder=rule.folder)
    return Answer([done, Message("always.how_to_stop")], {"rules": [facts(rule)]})


def ended(result: EndedRules) -> Answer:
    lines = [Message("always.ended", folder=rule.folder) for rule in result.rules]
    if result.conversations:
        lines.append(Message("always.stopped", stopped=result.conversations))
    lines += [Message("always.remains", folder=rule.folder) for rule in result.remaining]
    data = {"rules": list(map(facts, result.rules)), "stopped": result.conversations}
    return Answer(list(dict.fromkeys(lines)), data)


def listed(rules: list[Rule]) -> Answer:
    lines = list(map(line, rules)) or [Message("always.none")]
    return Answer(lines, {"rules": list(map(facts, rules))})


def line(rule: Rule) -> Message:
    topic = rule.topic or Message("status.topic_by_model")
    when = f"{_since(rule):%Y-%m-%d %H:%M}"
    said = Message("always.rule", which=_which(rule), folder=rule.folder, when=when, topic=topic)
    is_there = os.path.isdir(rule.folder) and os.path.realpath(rule.folder) == rule.folder
    return said if is_there else said + Message("always.folder_is_gone")


def facts(rule: Rule) -> dict[str, str | None]:
    return {
        "folder": rule.folder,
        "host": rule.host or None,
        "topic": rule.topic or None,
        "since": _since(rule).isoformat(timespec="seconds"),
    }


def _which(rule: Rule) -> Message:
    return Message("always.of_host", host=rule.host) if rule.host else Message("always.of_any_host")


def _since(rule: Rule) -> datetime:
    return datetime.fromtimestamp(rule.since, UTC).astimezone()

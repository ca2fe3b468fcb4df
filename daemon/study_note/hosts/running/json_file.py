"""Changing one value in another program's JSON file, so that every other byte stays.

A value is addressed by its keys, of which the last may be an index. An object or list that we add
is marked by a space before its last line end. Removing its last value removes a marked container,
and keeps any other. If the file existed but was empty, a space also follows the outermost object,
so that the file is emptied again and not deleted.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from study_note.system.edits import EditedFile, SetupError

Keys = Sequence[str | int]
_decode = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int


class JsonFile(EditedFile):
    """An edit of a JSON file. Raises `SetupError` for invalid JSON or an unexpected shape."""

    def get(self, keys: Keys, kind: type) -> Any:
        """Return a dict or a list, which is empty if the file lacks it."""
        try:
            value = json.loads((self.text or "").removeprefix("\ufeff").strip() or "{}")
            for key in keys:
                if key not in dict.keys(value):
                    return kind()
                value = value[key]
        except (ValueError, TypeError, RecursionError):
            value = None
        if not isinstance(value, kind):
            raise SetupError("setup.bad_json", path=self.path)
        return value

    def put(self, keys: Keys, value: object) -> None:
        """Set the value at `keys`, adding missing containers. An index past the end appends."""
        self.get(keys[:-1], list if isinstance(keys[-1], int) else dict)
        text = self.text or ""
        if "{" not in text:
            ending = " \n" if self.text == "" else "\n"
            self.text = text + _with_line_ends_of(text, _new_container(keys, value, "") + ending)
            return
        containers, member = _follow(text, keys)
        if member:
            start, end = member.value_start, member.end
            new = _dumped(value, _indentation(text, member.start))
        elif siblings := _members(text, containers[-1]):
            start = end = siblings[-1].end
            before = text[: siblings[-1].start]
            gap = before[len(before.rstrip()) :].replace("\r\n", "\n")
            indentation = _indentation(text, siblings[-1].start)
            new = f",{gap}{_new_member(keys[len(containers) - 1 :], value, indentation)}"
        else:
            start = end = containers[-1] + 1
            indentation = _indentation(text, start) + "  "
            new = f"\n{indentation}{_new_member(keys[len(containers) - 1 :], value, indentation)}"
        self.text = text[:start] + _with_line_ends_of(text, new) + text[end:]

    def remove(self, keys: Keys) -> None:
        text = self.text or ""
        containers, member = _follow(text, keys) if "{" in text else ([], None)
        if not member:
            return
        siblings = _members(text, containers[-1])
        index = siblings.index(member)
        if index:
            self.text = text[: siblings[index - 1].end] + text[member.end :]
        elif len(siblings) > 1:
            self.text = text[: member.start] + text[siblings[1].start :]
        elif not text.startswith((" \n", " \r\n"), member.end):
            self.text = text[: containers[-1] + 1] + text[member.end :]
        elif len(keys) > 1:
            self.remove(keys[:-1])
        else:
            self.text = text[: containers[0]] or ("" if text.endswith("} \n") else None)

    def mentions(self, words: str) -> bool:
        """Whether the raw text contains `words`. It is not parsed, so it need not be valid JSON."""
        return words in (self.text or "")


def _with_line_ends_of(text: str, new: str) -> str:
    return new.replace("\n", "\r\n") if "\r\n" in text else new


def _follow(text: str, keys: Keys) -> tuple[list[int], _Member | None]:
    """Return where each container on the way begins, and the member if it exists."""
    containers, start, member = [], text.index("{"), None
    for key in keys:
        containers.append(start)
        member = {each.key: each for each in _members(text, start)}.get(key)
        if not member:
            break
        start = member.value_start
    return containers, member


def _members(text: str, start: int) -> list[_Member]:
    def after_punctuation(at: int) -> int:
        while text[at] in " \t\r\n:,":
            at += 1
        return at

    members: list[_Member] = []
    at = start + 1
    while text[at := after_punctuation(at)] not in "]}":
        key, after_key = _decode(text, at) if text[start] == "{" else (len(members), at)
        value_start = after_punctuation(after_key)
        members.append(_Member(key, at, value_start, _decode(text, value_start)[1]))
        at = members[-1].end
    return members


def _new_member(keys: Keys, value: object, indentation: str) -> str:
    key, *inner = keys
    name = "" if isinstance(key, int) else f"{json.dumps(key, ensure_ascii=False)}: "
    if inner:
        return name + _new_container(inner, value, indentation)
    return name + _dumped(value, indentation)


def _new_container(keys: Keys, value: object, indentation: str) -> str:
    opening, closing = ("[", "]") if isinstance(keys[0], int) else ("{", "}")
    member = _new_member(keys, value, indentation + "  ")
    return f"{opening}\n{indentation}  {member} \n{indentation}{closing}"


def _dumped(value: object, indentation: str) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False).replace("\n", f"\n{indentation}")


def _indentation(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]

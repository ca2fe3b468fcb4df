"""Changing a `cordis.patch.yml` so that every other byte stays, comments and `!!js` included."""

from __future__ import annotations

import functools
import json
import operator
import re
from collections.abc import Iterator
from pathlib import Path
from textwrap import indent
from typing import Any

import yaml

from study_note.hosts.running.json_file import Keys
from study_note.system.edits import EditedFile, SetupError

NAME = "cordis.patch.yml"
CODE = "!!js "  # begins a value that only dsh can work out
_WAS_EMPTY = " They stand in place of []"


class _Values(yaml.SafeLoader):
    """A YAML loader that keeps `yes` and `010` as text, as dsh does. All numbers stay text."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012


_Values.add_multi_constructor("", lambda _, __, node: f"{CODE}{node.value}")
for _kind, _spelling in {"bool": "true|false", "null": "~|null|", "merge": "<<"}.items():
    _Values.add_implicit_resolver(
        f"tag:yaml.org,2002:{_kind}", re.compile(f"(?i)(?:{_spelling})$"), None
    )


class _Positions(yaml.SafeLoader):
    """A YAML loader that gives an alias its own position in the text, not its anchor's."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if not self.check_event(yaml.AliasEvent):
            return super().compose_node(parent, index)
        alias = self.get_event()  # type: ignore[no-untyped-call]
        return yaml.ScalarNode("alias", "", alias.start_mark, alias.end_mark)


class PatchBlock:
    """Rows of ours, between two comment lines."""

    def __init__(self, label: str, remover: str) -> None:
        self.begin, self.end = (
            f"# {label}: begin. `{remover}` removes these lines.",
            f"# {label}: end",
        )
        begin, end = re.escape(self.begin), re.escape(self.end)
        self.pattern = re.compile(rf" *{begin}(.*?)\r?\n.*?{end}(\r?\n|\Z)", re.S)


def patches(home: Path) -> Iterator[Path]:
    """Yield the patch files in the order in which dsh applies them."""
    yield from sorted(home.glob(f"profiles/*/{NAME}"))
    yield from home.glob(NAME)


class PatchFile(EditedFile):
    """An edit of a patch file. Raises `SetupError` unless it is, and stays, a list of rows."""

    def rows(self) -> Iterator[tuple[list[str | int], dict[str, Any]]]:
        """Yield each row that is inserted or overridden, with its keys."""
        for index, item in enumerate(self._content(self.text)):
            inserted = item.get("insert")
            for at, row in enumerate(inserted if isinstance(inserted, list) else []):
                if isinstance(row, dict):
                    yield [index, "insert", at], row
            if inserted is None:
                yield [index], item

    def put_block(self, block: PatchBlock, rows: list[object]) -> None:
        text = self.text or ""
        dumped = yaml.safe_dump(
            [{"insert": rows}], sort_keys=False, allow_unicode=True, width=1 << 16
        )

        def lines(column: int, remark: str = "") -> str:
            whole = indent(f"{block.begin}{remark}\n{dumped}{block.end}", " " * column)
            return whole.replace("\n", self._newline)

        self._content(text)
        root = yaml.compose(text)
        if old := block.pattern.search(text):
            column = len(old[0]) - len(old[0].lstrip(" "))
            self._splice(old.start(), old.start(2), lines(column, old[1]))
        elif isinstance(root, yaml.SequenceNode) and not root.value:
            self._splice(root.start_mark.index, root.end_mark.index, lines(0, _WAS_EMPTY))
        else:
            added = lines(root.start_mark.column if root else 0)
            added = added + self._newline if text[-1:] in ("", "\n") else self._newline + added
            self._splice(len(text), len(text), added)
        if not block.pattern.search(self.text or ""):
            raise self._unusable()

    def remove_block(self, block: PatchBlock) -> None:
        """Remove a block of ours. The file need not be valid, so that uninstalling always works."""
        if not self.text or not (old := block.pattern.search(self.text)):
            return
        before, after = self.text[: old.start()], self.text[old.end() :]
        if old[1] and not _has_rows(before + after):
            self.text = f"{before}[]{old[2]}{after}"
            return
        if old[1]:  # pass the mark on, so that removing our last block restores the `[]`
            after = after.replace("removes these lines.", f"removes these lines.{_WAS_EMPTY}", 1)
        before = before if old[2] else before.removesuffix("\n").removesuffix("\r")
        self.text = before + after or None

    def put(self, keys: Keys, value: object) -> None:
        if CODE in str(value):  # it would be written as plain text
            raise self._too_intricate()
        expected = self._plain_content()
        _within(expected, keys[:-1])[keys[-1]] = value
        self._change(*self._putting(keys, json.dumps(value, ensure_ascii=False)), expected)

    def remove(self, keys: Keys) -> None:
        expected = self._plain_content()
        if len(container := _within(expected, keys[:-1])) == 1 and len(keys) > 1:
            self.remove(keys[:-1])
            return
        del container[keys[-1]]
        self._change(*self._removing(keys), expected)

    def _putting(self, keys: Keys, written: str) -> tuple[int, int, str]:
        parent, text = self._node(keys[:-1]), self.text or ""
        if isinstance(parent, yaml.SequenceNode):
            old = parent.value[keys[-1]]
            return old.start_mark.index, _end_of(old, text), written
        for key, old in parent.value:
            if key.value == keys[-1]:
                return key.end_mark.index, _end_of(old, text), f": {written}"
        pair = f"{json.dumps(keys[-1], ensure_ascii=False)}: {written}"
        if parent.flow_style:
            at = text.index("{", parent.start_mark.index) + 1
            return at, at, pair + ", " * bool(parent.value)
        first = parent.value[0][0].start_mark
        return first.index, first.index, f"{pair}{self._newline}{' ' * first.column}"

    def _removing(self, keys: Keys) -> tuple[int, int, str]:
        parent, text = self._node(keys[:-1]), self.text or ""
        if isinstance(parent, yaml.SequenceNode):
            last = parent.value[keys[-1]]
            start = last.start_mark.index
            start = start if parent.flow_style else text.rindex("-", 0, start)
        elif pairs := [pair for pair in parent.value if pair[0].value == keys[-1]]:
            start, last = pairs[0][0].start_mark.index, pairs[0][1]
        else:
            raise self._too_intricate()
        end = _end_of(last, text)
        if parent.flow_style:
            return start, end + len(re.findall(r"\A\s*,\s*|\A", text[end:])[0]), ""
        if len(parent.value) == 1:
            return start, end, "[]"
        return len(text[:start].rstrip(" ")), text.find("\n", end) + 1 or len(text), ""

    def _change(self, start: int, end: int, new: str, expected: object) -> None:
        """Replace a span of the text, and raise unless the content is then `expected`.

        The check is needed because a YAML anchor can carry a change to another place.
        """
        try:
            self._splice(start, end, new)
        except SetupError:
            raise self._too_intricate() from None
        if self._plain_content() != expected:
            raise self._too_intricate()

    def _plain_content(self) -> Any:
        """Return a copy of the content in which aliases no longer share their values."""
        return json.loads(json.dumps(self._content(self.text), default=str))

    @property
    def _newline(self) -> str:
        return "\r\n" if "\r\n" in (self.text or "") else "\n"

    def _node(self, keys: Keys) -> Any:
        node: Any = yaml.compose(self.text or "", _Positions)
        for key in keys:
            named = ((k.value, v) for k, v in node.value)
            node = node.value[key] if isinstance(key, int) else dict(named).get(key)
            if not isinstance(node, yaml.CollectionNode):  # an alias, or from a merge key
                raise self._too_intricate()
        return node

    def _splice(self, start: int, end: int, new: str) -> None:
        text = self.text or ""
        self._content(changed := text[:start] + new + text[end:])
        self.text = changed

    def _content(self, text: str | None) -> list[dict[str, Any]]:
        try:
            content = yaml.load(text or "", _Values)
        except yaml.YAMLError:
            raise self._unusable() from None
        if content is None:
            return []
        if not isinstance(content, list) or not all(isinstance(item, dict) for item in content):
            raise self._unusable()
        return content

    def _unusable(self) -> SetupError:
        return SetupError("dsh.bad_patch", path=self.path)

    def _too_intricate(self) -> SetupError:
        return SetupError("servers.by_hand", path=self.path)


def _within(content: Any, keys: Keys) -> Any:
    return functools.reduce(operator.getitem, keys, content)


def _has_rows(text: str) -> bool:
    return bool(re.search(r"^(?!---)[ \t]*[^\s#\ufeff]", text, re.M))


def _end_of(node: Any, text: str) -> int:
    """Return where a node's last value ends. A block's end mark would include later comments."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return len(text[: node.end_mark.index].rstrip())

"""A message is a code with parameters. Its words are chosen last, in the reader's language.

The words are in `translations/`. In a template, `{waiting:turn}` gives "1 turn" or "2 turns".
"""

# A hook loads this, so what is needed only for wording is imported when it is used.
from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from gettext import GNUTranslations
    from typing import Any

LANGUAGES = ("en", "zh")
_catalogues: dict[str, GNUTranslations] = {}


class Message:
    """A translatable code with parameters. `a + b` says both in turn, and has the code of `a`."""

    __slots__ = ("code", "parameters", "sequel")

    def __init__(self, code: str, /, **parameters: object) -> None:
        self.code = code
        self.parameters = {name: _storable(value) for name, value in parameters.items()}
        self.sequel: Message | None = None

    def words(self, language: str) -> str:
        values = {name: _Shown(value, language) for name, value in self.parameters.items()}
        template = catalogue(language).gettext(self.code)
        text = template.format_map(values) if template != self.code else self.code
        if not self.sequel:
            return text
        return text + ("" if language == "zh" else " ") + self.sequel.words(language)

    def with_texts(self, change: Callable[[str, str], str]) -> Message:
        """Return a copy in which `change(name, text)` has replaced each parameter that is text."""
        copy = Message(self.code, **self.parameters)
        for name, value in self.parameters.items():
            if isinstance(value, Message):
                copy.parameters[name] = value.with_texts(change)
            elif isinstance(value, str):
                copy.parameters[name] = change(name, value)
        return copy + self.sequel.with_texts(change) if self.sequel else copy

    def to_json(self) -> dict[str, Any]:
        parameters = {
            name: value.to_json() if isinstance(value, Message) else value
            for name, value in self.parameters.items()
        }
        sequel = {"sequel": self.sequel.to_json()} if self.sequel else {}
        return {"code": self.code, "parameters": parameters, **sequel}

    @classmethod
    def from_json(cls, stored: Any) -> Message:
        if isinstance(stored, list):  # the first release stored the words, in both languages
            return Message("verbatim", en=stored[0], zh=stored[1])
        parameters = {
            name: cls.from_json(value) if isinstance(value, dict) else value
            for name, value in stored["parameters"].items()
        }
        message = cls(stored["code"], **parameters)
        return message + cls.from_json(stored["sequel"]) if "sequel" in stored else message

    def __add__(self, other: Message) -> Message:
        joined = Message(self.code, **self.parameters)
        joined.sequel = self.sequel + other if self.sequel else other
        return joined

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and self.to_json() == other.to_json()

    def __hash__(self) -> int:
        return hash(self.code)

    def __str__(self) -> str:
        return self.words("en")

    def __repr__(self) -> str:
        return f"Message({self.to_json()})"


def catalogue(language: str) -> GNUTranslations:
    if language not in _catalogues:
        from gettext import GNUTranslations

        name = language if language in LANGUAGES else "en"
        with open(
            os.path.join(os.path.dirname(__file__), "translations", f"{name}.mo"), "rb"
        ) as mo:
            _catalogues[language] = GNUTranslations(mo)
    return _catalogues[language]


def count(number: int, noun: str) -> str:
    """Write a number with its noun: `1 turn`, `2 turns`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _storable(value: object) -> object:
    return value if isinstance(value, Message | str | int | float) else str(value)


class _Shown:
    """A parameter, as a template formats it."""

    def __init__(self, value: object, language: str) -> None:
        self._value = value.words(language) if isinstance(value, Message) else value

    def __format__(self, spec: str) -> str:
        is_a_noun = len(spec) > 1 and spec[0].isalpha()
        if is_a_noun and isinstance(self._value, int):
            return count(self._value, spec)
        return format(self._value, spec)

    def __repr__(self) -> str:
        return repr(self._value)

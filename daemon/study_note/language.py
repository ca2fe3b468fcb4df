"""English and Chinese: texts that exist in both, and telling which one a person writes."""

from __future__ import annotations

import re

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"


class Text:
    """Words for a person. The language is chosen last, when they are shown."""

    __slots__ = ("en", "zh")

    def __init__(self, en: str, zh: str | None = None) -> None:
        self.en = en
        self.zh = zh or en

    def __getitem__(self, language: str) -> str:
        return self.zh if language == "zh" else self.en

    def __add__(self, other: Text) -> Text:
        return Text(f"{self.en} {other.en}", f"{self.zh}{other.zh}")


def detect(*texts: str) -> str:
    """Return `zh` or `en` for the prose of these texts; code and formulas do not vote."""
    prose = " ".join(re.sub(r"(?s)```.*?```|`[^`\n]*`|\$[^$\n]*\$", " ", t[:4000]) for t in texts)
    han = len(re.findall(f"[{HAN}]", prose))
    kana = len(re.findall("[\u3040-\u30ff]", prose))
    words = len(re.findall("[A-Za-z]{2,}", prose))
    return "zh" if han > words and han > 5 * kana else "en"


def of_locale(locale: str) -> str:
    return "zh" if locale.lower().startswith("zh") else "en"


def count(number: int, noun: str) -> str:
    """`1 turn`, `2 turns`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: str) -> str:
    """Drop the control characters with which other people's text could drive a terminal."""
    return re.sub("[\0-\x08\x0b-\x1f\x7f-\x9f]", "", text)

"""Telling whether a person writes English or Chinese."""

from __future__ import annotations

import re

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
# Chinese and Japanese have no spaces, and Korean attaches its particles to the word before them.
UNSPACED = f"{HAN}\u3040-\u30ff\uac00-\ud7af"


def detect(*texts: str) -> str:
    """Return `zh` or `en` for the prose of these texts, ignoring code and formulas."""
    prose = " ".join(re.sub(r"(?s)```.*?```|`[^`\n]*`|\$[^$\n]*\$", " ", t[:4000]) for t in texts)
    han = len(re.findall(f"[{HAN}]", prose))
    kana = len(re.findall("[\u3040-\u30ff]", prose))
    words = len(re.findall("[A-Za-z]{2,}", prose))
    return "zh" if han > words and han > 5 * kana else "en"

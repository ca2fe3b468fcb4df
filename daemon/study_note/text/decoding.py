"""Turning a file that a person saved into text. Windows PowerShell's `>` writes UTF-16."""

import json

from study_note.text.line_ends import with_lf


def encoding_of(start: bytes) -> str:
    """Name the encoding of a file that begins so: UTF-8, unless it is UTF-16 or UTF-32."""
    return json.detect_encoding(start)


def decode(data: bytes, errors: str = "strict") -> str:
    """Return the text without its byte-order mark, and with LF for every line end."""
    return with_lf(data.decode(encoding_of(data), errors))

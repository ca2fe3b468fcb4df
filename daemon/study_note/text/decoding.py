"""Turning a file that a person saved into text. Windows PowerShell's `>` writes UTF-16."""

import json
from contextlib import suppress

from study_note.text.line_ends import with_lf

_WIDE_WITH_A_MARK = ("utf-16", "utf-32")


def encoding_of(start: bytes) -> str:
    """Name the encoding of a file that begins so: UTF-8, unless it is UTF-16 or UTF-32."""
    return json.detect_encoding(start)


def decode(data: bytes, errors: str = "strict") -> str:
    """Return the text without its byte-order mark, and with LF for every line end."""
    return with_lf(data.decode(encoding_of(data), errors))


def as_utf8(data: bytes) -> bytes:
    """Convert a file whose byte-order mark says UTF-16 or UTF-32. Any other is returned as it is.

    This is for files that we may write back, where a wrong guess would garble them for good.
    """
    if (encoding := encoding_of(data)) in _WIDE_WITH_A_MARK:
        with suppress(UnicodeDecodeError):  # whoever decodes the result names the file
            return data.decode(encoding).encode()
    return data

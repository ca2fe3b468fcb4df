"""The console, and standard streams that lead elsewhere."""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import _winapi
import errno
import io
import msvcrt

_ESCAPE_CODES = 4  # ENABLE_VIRTUAL_TERMINAL_PROCESSING
_BEFORE_A_SPECIAL_KEY, _CTRL_C, _END_OF_INPUT = "\0\xe0", "\x03", "\x04\x1a"


def prepare_streams() -> None:
    """A pipe would use the legacy code page, and an older console would print escape codes."""
    for stream in (sys.stdout, sys.stderr):
        if not isinstance(stream, io.TextIOWrapper):  # `pythonw` has no streams
            continue
        if stream.isatty():
            _add_console_mode(stream, _ESCAPE_CODES)
        else:
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    if isinstance(sys.stdin, io.TextIOWrapper):
        if not sys.stdin.isatty():
            sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
        elif not _add_console_mode(sys.stdin, 0):  # NUL passes for a terminal here
            sys.stdin = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")


def is_broken_output(error: BaseException) -> bool:
    """That is an "invalid argument" here, like much else, so the pipe itself is asked."""
    if isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename:
        try:
            _winapi.WriteFile(msvcrt.get_osfhandle(1), b"")
        except OSError as answer:
            error = answer
    return isinstance(error, BrokenPipeError)


def read_key() -> str:
    key = msvcrt.getwch()
    if key in _BEFORE_A_SPECIAL_KEY:  # the rest of an arrow key would look like a letter
        msvcrt.getwch()
        return "\x1b"
    if key == _CTRL_C:
        raise KeyboardInterrupt
    return "" if key in _END_OF_INPUT else key


def enable_line_editing() -> None:
    """The console does that by itself."""


def _add_console_mode(stream: io.TextIOWrapper, flag: int) -> bool:
    """Switch on a mode of the stream's console, and return whether it has a console at all."""
    import ctypes

    kernel, mode = ctypes.WinDLL("kernel32"), ctypes.c_uint32()
    handle = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
    if not kernel.GetConsoleMode(handle, ctypes.byref(mode)):
        return False
    kernel.SetConsoleMode(handle, mode.value | flag)
    return True

"""Finding, starting and ending programs on Windows."""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import _winapi
import os
import re
import time
from contextlib import contextmanager

from study_note.text.errors import StudyNoteError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import AbstractEventLoop
    from collections.abc import Callable, Iterable, Iterator
    from pathlib import Path
    from typing import Any

# A child is held still until `process_group` has it, so that it cannot start another before that.
_SUSPENDED = 4
OWN_PROCESS_GROUP: dict[str, Any] = {"creationflags": _SUSPENDED | _winapi.CREATE_NO_WINDOW}

_PROGRAMS, _BATCH_FILES = (".exe", ".com"), (".cmd", ".bat")
_ENDING_SECONDS = 2.0
# The line with which npm, pnpm and Yarn end a shim: Node's options, a file near it, and `%*`.
_LAST_OF_A_SHIM = r'(?P<options>(?: +--[^\s"%]+)*) *"%(?:dp0%|~dp0)\\?(?P<target>[^"%]+)" +%\*'

# `npx.cmd` and `npm.cmd` keep that file's path in a variable.
_NPMS_OWN_SHIM = r'(?P<options>)SET "NP[MX]_CLI_JS=%~dp0\\(?P<target>[^"%]+)"'


def find_program(name: str | Path, search_path: str | None = None) -> str | None:
    """Unlike `shutil.which` here, this never looks in the current folder."""
    name = os.fspath(name)
    endings = (*_PROGRAMS, *_BATCH_FILES)
    names = [name] if name.lower().endswith(endings) else [name + each for each in endings]
    listed = os.environ.get("PATH", "") if search_path is None else search_path
    folders = [""] if os.path.isabs(name) else [each.strip('"') for each in listed.split(";")]
    paths = (os.path.join(folder, each) for folder in folders for each in names)
    return next((path for path in paths if os.path.isabs(path) and os.path.isfile(path)), None)


def command_for(program: str, search_path: str | None = None) -> list[str]:
    """A batch file would read its arguments as shell text, so what it would start is named."""
    if not program.lower().endswith(_BATCH_FILES):
        return [program]
    folder = os.path.dirname(program)
    with open(program, encoding="utf-8", errors="replace") as file:
        text = file.read()
    found = re.search(_LAST_OF_A_SHIM, text) or re.search(_NPMS_OWN_SHIM, text)
    target = os.path.normpath(os.path.join(folder, found["target"])) if found else ""
    if found and os.path.isfile(target):
        if target.lower().endswith((*_PROGRAMS, *_BATCH_FILES)):
            return command_for(target, search_path)
        if node := find_program("node.exe", folder) or find_program("node.exe", search_path):
            return [node, *found["options"].split(), target]
    raise StudyNoteError("program.batch_file", program=program)


def kept_from_expansion(words: Iterable[str]) -> tuple[list[str], dict[str, str]]:
    """Click expands a leading `~`, then variables, then wildcards."""
    from glob import iglob

    def escaped(word: str) -> str:
        if any(path != word for path in iglob(word, recursive=True)):
            word = f" {word}"  # no escape is undone for a wildcard, so it is kept from matching
        # `expandvars` halves `$$` and `%%`, except between single quotes.
        word = re.sub(r"('[^']*'?)|[$%]", lambda found: found[1] or 2 * found[0], word)
        return re.sub("^~", "%LITERAL_TILDE%", word)

    return list(map(escaped, words)), {"LITERAL_TILDE": "~"}


@contextmanager
def process_group(leader: int) -> Iterator[None]:
    """The group is a job object, so it also ends if this process is killed."""
    import ctypes

    import win32api
    import win32job

    from study_note.system.windows.access import raising_os_errors

    with raising_os_errors():
        child = win32api.OpenProcess(_winapi.PROCESS_ALL_ACCESS, False, leader)
        try:
            job = _job_that_ends_with_us()
            win32job.AssignProcessToJobObject(job, child)
        except BaseException:
            win32api.TerminateProcess(child, 1)
            raise
    try:
        ctypes.WinDLL("ntdll").NtResumeProcess(ctypes.c_void_p(int(child)))
        yield
    finally:
        _end(job)


def on_stop_request(loop: AbstractEventLoop, stop: Callable[[], None]) -> None:
    import signal

    for number in (signal.SIGINT, signal.SIGBREAK):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop))


def treat_stop_requests_as_ctrl_c() -> None:
    import signal

    signal.signal(signal.SIGBREAK, lambda *_: signal.raise_signal(signal.SIGINT))


def interrupt_this_process() -> None:
    import signal

    signal.raise_signal(signal.SIGINT)


def computer_id() -> str:
    return os.environ.get("COMPUTERNAME", "")


def user_id() -> str:
    from study_note.system.windows import access

    return access.this_user()


def announce_readiness() -> None:
    """Nothing waits to be told here."""


def use_one_heap() -> None:
    """All threads share one already."""


def release_free_memory() -> None:
    """The heap does that by itself."""


def _job_that_ends_with_us() -> Any:
    import win32job

    job, kind = win32job.CreateJobObject(None, ""), win32job.JobObjectExtendedLimitInformation
    limits = win32job.QueryInformationJobObject(job, kind)
    limits["BasicLimitInformation"]["LimitFlags"] = win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
    win32job.SetInformationJobObject(job, kind, limits)
    return job


def _end(job: Any) -> None:
    """End a job's processes, and wait for them: their folder cannot be deleted until they go."""
    import win32job

    win32job.TerminateJobObject(job, 1)
    deadline, kind = time.monotonic() + _ENDING_SECONDS, win32job.JobObjectBasicProcessIdList
    while win32job.QueryInformationJobObject(job, kind) and time.monotonic() < deadline:
        time.sleep(0.005)
    job.Close()

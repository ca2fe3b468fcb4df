"""Running commands one after another in a process that keeps the libraries loaded.

This stands in for `forking` under Wine, where loading them takes seconds. Our own
modules are loaded afresh for each command. Run as a script, this is that process.
"""

import atexit
import gc
import json
import os
import subprocess
import sys
import tempfile
import threading
import traceback
from pathlib import Path

_STREAMS = ("in", "out", "err")
_idle = []


def run(words, environment, input):
    runner = _idle.pop() if _idle else _start(environment)
    with tempfile.TemporaryDirectory() as folder:
        for name in _STREAMS:
            Path(folder, name).write_bytes(input.encode() if name == "in" else b"")
        try:
            request = json.dumps([words, dict(environment), os.getcwd(), folder])
            print(request, file=runner.stdin, flush=True)
            status, is_clean = json.loads(runner.stdout.readline())
        except BaseException:
            _end(runner)
            raise
        _idle.append(runner) if is_clean else _end(runner)
        output = (Path(folder, name).read_text("utf-8") for name in _STREAMS[1:])
        return subprocess.CompletedProcess(words, status, *output)


def _start(environment):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    runner = subprocess.Popen([sys.executable, "-P", __file__], env=environment, **pipes)
    atexit.register(_end, runner)
    return runner


def _end(runner):
    runner.kill()
    runner.wait()


def _serve():
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    for line in requests:
        words, environment, cwd, folder = json.loads(line)
        os.environ.clear()
        os.environ.update(environment)
        os.chdir(cwd)
        tempfile.tempdir = None
        _lead_streams_to([Path(folder, name) for name in _STREAMS])
        status = _run(words)
        _lead_streams_to([os.devnull] * 3)
        os.chdir(sys.prefix)
        for name in [name for name in sys.modules if name.partition(".")[0] == "study_note"]:
            del sys.modules[name]
        gc.unfreeze()
        gc.collect()  # it closes the files that the end of a process would
        print(json.dumps([status, threading.active_count() == 1]), file=replies, flush=True)


def _run(words):
    sys.argv = ["study-note", *words]
    try:
        from study_note.cli.main import main

        main()
    except SystemExit as end:
        return end.code or 0
    except BaseException:
        traceback.print_exc()
        return 1


def _lead_streams_to(paths):
    sys.stdout.flush()
    sys.stderr.flush()
    for number, path in enumerate(paths):
        os.dup2(opened := os.open(path, os.O_RDWR | os.O_BINARY), number)
        os.close(opened)
    sys.stdin, sys.stdout, sys.stderr = (
        open(number, mode, closefd=False)  # noqa: SIM115
        for number, mode in enumerate("rww")
    )


if __name__ == "__main__":
    _serve()

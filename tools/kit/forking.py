"""Running a command in a process that is forked from one which has the libraries loaded.

Loading them is most of what a short command costs. The command still has a process, an
environment and files of its own.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_LOADED_ONCE = [
    *("pytest", "typer", "rich.markdown", "rich.progress", "rich.table", "markdown_it", "fsrs"),
    *("mdit_py_plugins.dollarmath", "yaml", "tomlkit", "genanki", "structlog", "jinja2"),
    *("openai", "openai.resources.chat", "study_note.web.server", "study_note.control.daemon"),
]
_context = None


def enable():
    """Until this is called, as in the benchmark, every command starts a new interpreter."""
    global _context
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return
    _context = multiprocessing.get_context("forkserver")
    _context.set_forkserver_preload(_LOADED_ONCE)


def can_run(environment):
    return bool(_context) and not any(name.startswith("PYTHON") for name in environment)


def start(words, environment, folder):
    """Start a command whose standard streams are the files `in`, `out` and `err` in a folder."""
    for name in ("in", "out", "err"):
        Path(folder, name).touch()
    process = _context.Process(target=_main, args=(words, dict(environment), folder))
    process.start()
    return process


def run(words, environment, input):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in").write_text(input)
        process = start(words, environment, folder)
        try:
            process.join()
        finally:
            process.kill()
        output = (Path(folder, name).read_text() for name in ("out", "err"))
        return subprocess.CompletedProcess(words, process.exitcode, *output)


def _main(words, environment, folder):
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    for descriptor, name in enumerate(("in", "out", "err")):
        os.dup2(os.open(Path(folder, name), os.O_RDWR), descriptor)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.argv = ["study-note", *words]
    from study_note.cli.main import main

    main()

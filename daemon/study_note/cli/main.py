"""The entry point. Frequent commands are dispatched here, before typer and pydantic load."""

from __future__ import annotations

import gc
import os
import sys

from study_note.system import native
from study_note.text.errors import FORESEEN, UsageError, explain


def main() -> None:
    native.prepare_streams()
    try:
        status = _dispatch(_after_variables(sys.argv[1:]))
        sys.stdout.flush()
        sys.exit(status)
    except KeyboardInterrupt:
        sys.exit(130)
    except FORESEEN as error:
        if native.is_broken_output(error):  # piped into `head`
            from study_note.system.streams import discard_output

            discard_output()
            sys.exit(1)
        _report(error, as_json="--json" in sys.argv)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    finally:
        gc.freeze()  # collecting garbage on the way out would take a tenth of a hook's time


def _after_variables(words: list[str]) -> list[str]:
    """Set each variable that a leading `--env NAME=VALUE` gives, and return the other words."""
    while words[:1] == ["--env"]:
        name, _, value = "".join(words[1:2]).partition("=")
        if not (name.startswith("STUDY_NOTE_") and value):
            raise UsageError("option.env")
        os.environ[name], words = value, words[2:]
    return words


def _dispatch(words: list[str]) -> int:
    as_json = "--json" in words
    match [word for word in words if word != "--json"]:
        case ["status" | "reindex" as word]:
            from study_note.cli.frequent.note import run

            return run(word, as_json=as_json)
        case ["search", *query] if query and not any(word.startswith("-") for word in query):
            from study_note.cli.frequent.search import show

            show(" ".join(query), as_json=as_json)
        case ["hook", host]:
            from study_note.control.hook_events import answer

            if output := answer(host, sys.stdin.buffer.read()):
                print(output)
        case ["status-line", host]:
            from study_note.control.hook_events import status_line

            if (line := status_line(host, sys.stdin.buffer.read())) is not None:
                print(line)
        case ["_manage"]:
            from study_note.cli.admin import _form_call

            _form_call.answer()
        case ["run"] if not as_json:
            from study_note.cli.frequent.serve import serve

            serve()
        case _:
            from study_note.cli.commands import application
            from study_note.cli.help import translated

            translated(application(words[0] if words else ""))(words, prog_name="study-note")
    return 0


def _report(error: Exception, *, as_json: bool) -> None:
    """Print a failure on stderr only, so that no program takes it for a result."""
    from study_note.cli.output import failure_as_json, spoken
    from study_note.text.display import printable

    print(printable(explain(error).words(spoken())), file=sys.stderr)
    if as_json:
        print(failure_as_json(error), file=sys.stderr)

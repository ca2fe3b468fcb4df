"""The entry point. What runs all day is dispatched here, before typer and pydantic load."""

from __future__ import annotations

import gc
import os
import sys

from study_note.text.errors import FORESEEN, UsageError, explain


def main() -> None:
    try:
        sys.exit(_dispatch(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # piped into `head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except FORESEEN as error:
        _report(error, as_json="--json" in sys.argv)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    finally:
        gc.freeze()  # collecting garbage on the way out would take a tenth of a hook's time


def _dispatch(words: list[str]) -> int:
    as_json = "--json" in words
    match [word for word in words if word != "--json"]:
        case ["status" | "reindex" as word]:
            from study_note.cli.note import run

            return run(word, as_json=as_json)
        case ["search", *query] if query and not any(word.startswith("-") for word in query):
            from study_note.cli.search import show

            show(" ".join(query), as_json=as_json)
            return 0
        case ["hook", host]:
            from study_note.cli.hook import answer

            return answer(host)
        case ["status-line", host]:
            from study_note.cli import status_line

            return status_line.show(host)
        case ["_manage"]:
            from study_note.cli import manage_call

            return manage_call.answer()
        case ["run"] if not as_json:
            from study_note.cli.serve import serve

            serve()
            return 0
        case _:
            from study_note.cli.commands import app
            from study_note.cli.help import translated

            translated(app)(words, prog_name="study-note")
            return 0


def _report(error: Exception, *, as_json: bool) -> None:
    """Stdout is left empty, so that no program takes a failure for a result."""
    from study_note.cli.output import failure_as_json, spoken
    from study_note.text.display import printable

    print(printable(explain(error).words(spoken())), file=sys.stderr)
    if as_json:
        print(failure_as_json(error), file=sys.stderr)

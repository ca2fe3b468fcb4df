"""The entry point. What runs all day is dispatched here, before typer and pydantic load."""

from __future__ import annotations

import os
import sys

from study_note.text.errors import FORESEEN, UsageError, explain
from study_note.text.language import of_locale, printable


def main() -> None:
    try:
        sys.exit(_dispatch(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # piped into `head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except Exception as error:
        if not isinstance(error, FORESEEN):
            raise
        language = os.environ.get("STUDY_NOTE_LANGUAGE") or of_locale(os.environ.get("LANG", ""))
        print(printable(explain(error).words(language)), file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)


def _dispatch(words: list[str]) -> int:
    match words:
        case ["status" | "reindex" as word] | ["status" | "reindex" as word, "--json"]:
            from study_note.cli.note import run

            return run(word, as_json="--json" in words)
        case ["search", first, *rest] if first[:1] != "-" and _only_json_among(rest):
            from study_note.cli.search import show

            show(" ".join(w for w in (first, *rest) if w != "--json"), as_json="--json" in rest)
            return 0
        case ["hook", "claude-code" | "codex" as host]:
            from study_note.cli.hook import answer

            return answer(host)
        case ["run"]:
            from study_note.cli.serve import serve

            serve()
            return 0
        case _:
            from study_note.cli.app import app

            app(words, prog_name="study-note")
            return 0


def _only_json_among(words: list[str]) -> bool:
    return all(word == "--json" or word[:1] != "-" for word in words)

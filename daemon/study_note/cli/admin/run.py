"""`study-note run`. `main` goes straight to `frequent/serve`, so this is mostly for its help."""

from study_note.cli.frequent.serve import serve


def command() -> None:
    """Run the daemon in the foreground."""
    serve()

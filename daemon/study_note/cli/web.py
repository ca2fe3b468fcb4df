"""`study-note web`."""

from __future__ import annotations

import os
import threading
import webbrowser
from contextlib import suppress

from study_note.app.resources import load_settings
from study_note.cli.output import say
from study_note.config.places import Places
from study_note.text.messages import Message
from study_note.web.server import serve


def run(port: int, *, open_browser: bool) -> None:
    def announce(link: str) -> None:
        print(link, flush=True)
        say(Message("web.serving"), aside=True)
        if open_browser:
            os.environ.pop("TERM", None)  # or a text browser might take this terminal, and the link
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    load_settings(Places())  # a mistake in them is better reported here than in a browser
    with suppress(KeyboardInterrupt):
        serve(Places(), port, announce)

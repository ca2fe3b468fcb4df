"""The templates, with what they may call. Everything is escaped but what `app` has rendered."""

from __future__ import annotations

import secrets
from datetime import date
from functools import cache
from typing import NamedTuple
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from study_note.app.library import note_views
from study_note.text.dates import local_time_of
from study_note.text.display import MATCH_END, MATCH_START, shown
from study_note.text.messages import Message


class _Addresses(NamedTuple):
    note: str

    def of_link(self, relative: str) -> str:
        return address("follow", origin=self.note, link=relative)

    def of_wikilink(self, name: str) -> str:
        return address("follow", origin=self.note, wikilink=name)

    def of_image(self, name: str) -> str:
        return address("attachment", origin=self.note, name=name)


def address(path: str, /, **query: object) -> str:
    """Build a URL from a page's name and the non-empty query fields. `at` becomes a section anchor.

    Every address is relative, since the computer's pages are under a secret path.
    """
    section = query.pop("at", "")
    fields = urlencode({name: value for name, value in query.items() if value})
    return path + (fields and f"?{fields}") + (f"#s{section}" if section else "")


@cache
def templates(language: str, *, is_phone: bool) -> Environment:
    def words(message: Message) -> str:
        return shown(message.words(language))

    def day(moment: float | date) -> str:
        when = moment if isinstance(moment, date) else local_time_of(moment).date()
        text = Message("web.day", name=when.strftime("%b"), month=when.month, day=when.day)
        is_this_year = when.year == date.today().year
        return words(
            text if is_this_year else Message("web.day_of_year", day=text, year=str(when.year))
        )

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
        auto_reload=False,
    )
    environment.globals |= {
        "language": language,
        "is_phone": is_phone,
        "address": address,
        "nonce": lambda: secrets.token_hex(4),  # tells a form from a second click on it
        "t": lambda code, /, **parameters: Message(code, **parameters).words(language),
    }
    environment.filters |= {
        "words": words,
        "day": day,
        "minute": lambda at: f"{day(at)} {local_time_of(at):%H:%M}",
        "html": lambda text, note: Markup(note_views.to_html(text, addresses=_Addresses(note))),
        "inline": lambda text: Markup(note_views.inline_html(text)),
        "answer": note_views.answer_of,
        "marked": _marked,
    }
    return environment


def _marked(snippet: str) -> Markup:
    marked = (
        str(escape(note_views.without_markup(snippet)))
        .replace(MATCH_START, "<mark>")
        .replace(MATCH_END, "</mark>")
    )
    return Markup(marked)

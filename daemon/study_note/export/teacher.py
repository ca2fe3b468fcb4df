"""A dsh-teacher question file. That tool keys gaps by title and number, so we keep both stable."""

from __future__ import annotations

import re

from study_note.export.selection import Selection


def export(selection: Selection, out: str) -> str:
    scope = selection.pages[0].head.title if selection.one_note else selection.topic
    lines = ["---", f"title: {_line(f'study-note {scope}')}", "---"]
    for number, found in selection.numbered_cards():
        card = found.card
        # dsh-teacher would make a blank of the underscores in __init__, so separate them.
        prompt = re.sub("(?<=_)(?=_)", "\u200b", _line(card.front))
        lines += ["", f"## Q{number}: {prompt}", f"<!-- answer: {_line(card.back)} -->"]
        lines += (f"<!-- hint {n}: {_line(hint)} -->" for n, hint in enumerate(card.hints, 1))
    return selection.save(out, "\n".join([*lines, ""]).encode())


def _line(text: str) -> str:
    """Make one line, without the signs that end a comment or switch dsh-teacher's mode."""
    text = " ".join(re.sub(r"(?m)^[ \t]*```+\w*", "`", text).split())
    text = text.replace("-->", "--\u200b>").replace("<!--", "<\u200b!--")
    return text.translate(str.maketrans("✅☑→", "√√⟶"))

"""Compiles the catalogues of messages, and lists what they lack. A test runs the same checks.

python tools/translations.py
"""

import ast
import io
import re
import string
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import jinja2
from babel.messages.extract import extract_from_dir
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

SOURCE = Path(__file__).parent.parent / "daemon/study_note"
FOLDER = SOURCE / "text/translations"


def catalogues():
    return {path.stem: read_po(io.BytesIO(path.read_bytes())) for path in FOLDER.glob("*.po")}


def compiled(catalogue):
    catalogue.creation_date = catalogue.revision_date = datetime(2026, 1, 1, tzinfo=UTC)  # or now
    write_mo(out := io.BytesIO(), catalogue)
    return out.getvalue()


def codes_in_source():
    """Have Babel find the first argument of `Message` and of every error class."""
    keywords = dict.fromkeys(_classes_that_take_a_code())
    found = extract_from_dir(SOURCE, keywords=keywords)
    in_python = {code for _, _, code, *_ in found if code.replace(".", "_").isidentifier()}
    return in_python | {code for code, _ in _calls_in_templates()}


def parameters_in_source():
    """Yield each code with the names of the parameters that a call gives it."""
    yield from _calls_in_templates()
    names = _classes_that_take_a_code()
    for node in _nodes():
        name = isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2]
        if name in names and node.args and isinstance(node.args[0], ast.Constant):
            given = {keyword.arg for keyword in node.keywords}
            if None not in given:  # they are passed with **
                yield node.args[0].value, given


def fields_of(template):
    return {field for _, field, _, _ in string.Formatter().parse(template) if field}


def faults():
    codes, calls = codes_in_source(), list(parameters_in_source())
    for language, catalogue in catalogues().items():
        words = {entry.id: entry.string for entry in catalogue if entry.id and not entry.context}
        yield from (f"{language}.po lacks {code}" for code in sorted(codes) if not words.get(code))
        yield from (f"{language}.po: {code} is not used" for code in sorted(words.keys() - codes))
        for code, given in calls:
            if unknown := fields_of(words.get(code, "")) - given:
                yield f"{language}.po: {code} is not given {', '.join(unknown)}"


def _calls_in_templates():
    for file in SOURCE.glob("hosts/*/*/panel/*.js"):
        for code, given in re.findall(r"\bt\('([\w.]+)'(?:, \{ (\w+))?", file.read_text()):
            yield code, {given}
    for file in (SOURCE / "web/templates").glob("*.html"):
        for call in jinja2.Environment().parse(file.read_text()).find_all(jinja2.nodes.Call):
            if getattr(call.node, "name", "") == "t":
                yield call.args[0].value, {keyword.key for keyword in call.kwargs}


def _classes_that_take_a_code():
    classes = [node for node in _nodes() if isinstance(node, ast.ClassDef)]
    errors = {"StudyNoteError"}
    while more := {c.name for c in classes if errors & set(map(ast.unparse, c.bases))} - errors:
        errors |= more
    return {"Message", "__init__", *errors}


@cache
def _nodes():
    return [node for file in SOURCE.rglob("*.py") for node in ast.walk(ast.parse(file.read_text()))]


if __name__ == "__main__":
    for language, catalogue in catalogues().items():
        (FOLDER / f"{language}.mo").write_bytes(compiled(catalogue))
    print("\n".join(faults()) or "Every message exists in every language.")

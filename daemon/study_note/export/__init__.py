"""Exports for other tools. A target is a module with `export(selection, out)`, and a line here.

A host with an archive is a target too, under its own name.
"""

TARGETS = {
    "html": "study_note.export.site",
    "anki": "study_note.export.anki",
    "teacher": "study_note.export.teacher",
    "json": "study_note.export.data",
}

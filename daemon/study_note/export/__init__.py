"""Notes out to other tools. A target is a module with `export(selection, out)`, and a line here."""

TARGETS = {
    "html": "study_note.export.site",
    "anki": "study_note.export.anki",
    "teacher": "study_note.export.teacher",
    "deeptutor": "study_note.export.deeptutor",
    "json": "study_note.export.data",
}

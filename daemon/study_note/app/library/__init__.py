"""Finding, reading, editing, filing and exporting notes."""

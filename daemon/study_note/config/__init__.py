"""The settings, and where study-note keeps its own files."""

"""A decision in, files out. The vault's Markdown is the truth; docs/note-format.md describes it."""

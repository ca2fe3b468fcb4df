"""The answers to the note commands. `domain/commands.py` says which module answers which."""

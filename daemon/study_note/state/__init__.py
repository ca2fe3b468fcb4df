"""What the recorder remembers: consent in small files, and the rest in SQLite."""

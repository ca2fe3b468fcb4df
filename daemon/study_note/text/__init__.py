"""Words: messages and their translations, and small facts about human language and Markdown."""

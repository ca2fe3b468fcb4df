"""Comparing note models: dialogues in, played through the real recorder, and figures out."""

"""Choosing the turns that an import takes."""

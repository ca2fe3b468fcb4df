"""Reviewing cards, and seeing how that goes."""

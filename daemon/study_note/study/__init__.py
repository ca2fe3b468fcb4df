"""Studying: cards, reviews, gaps, question files and the tutor."""

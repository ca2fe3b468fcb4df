"""Markdown as HTML or as plain text, for the web app, the exports and the terminal alike."""

"""The commands that bring in chats, questions and reviews."""

HEADING = "Bring in what you already have"

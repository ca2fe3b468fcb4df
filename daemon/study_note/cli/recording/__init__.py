"""The commands that record conversations."""

HEADING = "Record conversations"

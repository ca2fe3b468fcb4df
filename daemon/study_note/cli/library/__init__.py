"""The commands that find, tidy and export notes."""

HEADING = "Find, tidy and export notes"

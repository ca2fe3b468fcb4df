"""The commands for studying."""

HEADING = "Study"

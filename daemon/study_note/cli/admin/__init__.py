"""The commands that look after the installation and the agents."""

HEADING = "Look after the installation"

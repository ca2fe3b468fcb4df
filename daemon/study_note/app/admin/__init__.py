"""Setting up, checking and trying out study-note and its agents."""

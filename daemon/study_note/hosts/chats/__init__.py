"""The hosts that are only imported from, one folder for each."""

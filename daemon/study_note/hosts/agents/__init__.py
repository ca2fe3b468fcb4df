"""The hosts that run on this computer, one folder for each."""

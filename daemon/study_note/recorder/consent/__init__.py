"""Giving and withdrawing consent to record, and finding the turns that it covers."""

"""Changing the vault's notes, and keeping its index and links true, with no host or model."""

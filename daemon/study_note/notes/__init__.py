"""Changing the vault's notes, and updating its index and links, with no host or model."""

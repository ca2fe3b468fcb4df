"""The vault's passages, and finding them by their words or their meaning."""

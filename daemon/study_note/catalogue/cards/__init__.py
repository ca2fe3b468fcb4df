"""The vault's cards, each with the id that it is known by."""

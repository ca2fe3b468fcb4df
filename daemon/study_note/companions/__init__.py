"""What can act outside the vault, and so is there only for those who ask: skills and servers."""

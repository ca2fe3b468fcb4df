"""Notes come back: search, cards, reviews and gaps."""

"""The person's own Markdown that `include` names, and the cards in it."""

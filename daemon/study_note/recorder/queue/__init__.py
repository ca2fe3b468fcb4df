"""From a queued turn to its section."""

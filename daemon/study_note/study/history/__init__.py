"""Study history: the events, their files, and what they add up to."""

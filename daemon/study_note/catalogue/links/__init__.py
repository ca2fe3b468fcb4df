"""Which sections are about the same thing, and the links and tags between them."""

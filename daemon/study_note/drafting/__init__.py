"""A turn in, a decision out. Everything here is a pure function."""

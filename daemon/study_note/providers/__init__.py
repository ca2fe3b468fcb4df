"""A request in, a reply out. A way of reaching a model is one file, and one line in a table."""

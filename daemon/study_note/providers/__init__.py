"""Providers that reach a model by its API, or use none. A host's own login is in `hosts/`."""

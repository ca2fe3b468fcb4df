"""A request in, a reply out. These reach a model by its API; a host's own login is in `hosts/`."""

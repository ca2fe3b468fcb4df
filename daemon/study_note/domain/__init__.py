"""The few types that the parts share, so that none of them needs to know another."""

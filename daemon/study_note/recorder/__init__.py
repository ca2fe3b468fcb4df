"""Joins hosts, drafting, providers, vault and state: the watcher, the workers, the commands."""

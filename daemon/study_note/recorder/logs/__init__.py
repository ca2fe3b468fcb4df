"""From a host's log to the queue."""

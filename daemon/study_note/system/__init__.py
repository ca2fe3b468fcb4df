"""Files, databases, threads, time, and every call that differs between operating systems."""

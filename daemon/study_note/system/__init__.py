"""Files, databases, threads and time.

Every call that differs between operating systems is in `native`. Another system is one more
module with the same functions.
"""

from study_note.system import posix as native

__all__ = ["native"]

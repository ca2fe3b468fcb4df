"""Files, databases, threads and time.

Every call that differs between operating systems is in `native`, which is `posix` or `windows`.
The two have the same names and signatures. The docstrings in `posix` say what each call promises.
"""

import sys

if sys.platform == "win32":
    from study_note.system import windows as native
else:
    from study_note.system import posix as native

__all__ = ["native"]

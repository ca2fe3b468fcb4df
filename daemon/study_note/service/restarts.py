"""How long to wait before starting again a process that should stay up."""

_FIRST_SECONDS, _LONGEST_SECONDS = 1.0, 60.0


class RestartPauses:
    """Each pause is twice the last, up to a limit. A run that outlasts that limit starts afresh."""

    def __init__(self) -> None:
        self._next = _FIRST_SECONDS

    def after_a_run_of(self, seconds: float) -> float:
        pause = _FIRST_SECONDS if seconds > _LONGEST_SECONDS else self._next
        self._next = min(2 * pause, _LONGEST_SECONDS)
        return pause

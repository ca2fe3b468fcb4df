"""The daemon as other processes see it: its socket, and the managers that run it."""

SERVICE_MARK = "STUDY_NOTE_AS_SERVICE"  # set by the unit, so that the daemon can say how it runs

"""Living on a desktop: systemd, launchd and notifications."""

SERVICE_MARK = "STUDY_NOTE_AS_SERVICE"  # set by the unit, so that the daemon can say how it runs

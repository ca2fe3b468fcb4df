"""A process that keeps failing is started again ever more slowly."""

from study_note.service.restarts import RestartPauses


def test_pauses_double_up_to_a_minute_and_a_long_run_resets_them():
    runs = [0.1] * 8 + [3600, 0.1]
    assert list(map(RestartPauses().after_a_run_of, runs)) == [1, 2, 4, 8, 16, 32, 60, 60, 1, 2]

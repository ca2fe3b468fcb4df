"""The command line: a thin front. `main` dispatches frequent commands, `commands` the rest."""

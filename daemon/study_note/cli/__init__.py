"""The command line: a thin front. `main` serves the frequent commands, and `app` all the rest."""

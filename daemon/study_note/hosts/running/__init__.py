"""What the hosts' logins and installers share, to run a program and to edit its settings."""

"""The web app: a front for the browser, in a process of its own."""

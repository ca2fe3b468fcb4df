"""One function for each thing that a person can do.

Each takes what it needs, returns a typed result and prints nothing. The terminal, the socket, MCP
and the Python API all come here, so a rule exists once.
"""

"""The commands that run many times a day, and so avoid importing typer and pydantic."""

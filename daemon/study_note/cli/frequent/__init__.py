"""What runs many times a day, and therefore without typer and pydantic."""

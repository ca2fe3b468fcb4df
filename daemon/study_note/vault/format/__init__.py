"""The text of a note: parsing it, and changing it by splices. Nothing here writes a file."""

"""Making notes from logs, exports, copied answers and question files."""

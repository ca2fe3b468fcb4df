"""The tutor's tools, served to an agent: a thin front over `study`."""

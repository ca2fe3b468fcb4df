"""The one way to ask a model: its route, masking, the daily limit, the audit file and the stop."""

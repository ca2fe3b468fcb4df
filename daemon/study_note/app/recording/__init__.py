"""Switching a conversation's recording, seeing how it stands, and forgetting it."""

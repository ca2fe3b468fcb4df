"""Switching a conversation's recording, showing its status, and forgetting it."""

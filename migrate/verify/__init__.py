"""Proof against the user's own torch, which is only ever imported in a child process."""

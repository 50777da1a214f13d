"""The rules on torch's classes."""

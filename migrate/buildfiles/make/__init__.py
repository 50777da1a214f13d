"""Makefiles: their assignments and recipes, and which of those compile against torch."""

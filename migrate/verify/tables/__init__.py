"""Checks of every row under rules/tables against an installed torch, for migrate's maintainers."""

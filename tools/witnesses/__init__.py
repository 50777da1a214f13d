"""Witnesses: small uses of an old API, whose results are recorded on a real old torch.

A witness is a function marked `@witness("1.7")` beside its recipe, in `migrate/rules/recipes`.
The tests let `migrate` rewrite each one, run it on today's torch, and compare the results.
"""

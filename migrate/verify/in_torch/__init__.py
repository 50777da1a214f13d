"""Runs under the user's Python, which may be 3.8 and has torch but not migrate.

So these modules import only torch, the standard library and each other. Each has a `main` that
takes and returns JSON values.
"""

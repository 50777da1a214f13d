"""Porting an extension to torch's stable ABI, and the lints of ports that were made by hand.

reading/   what an extension's code means: its names, its types, and which recipe fits where
porting/   the new text of its files, or the reasons why it has none
rules/     the lints

An extension's *target* is the oldest torch that its binary is to run on. A *blocker* is a place
that needs a person. One blocker leaves the whole extension as it was.
"""

"""Putting a replacement in the place of an old name, wherever a file spells that name out.

finding.py    each place to change, with its fix or the reason why it stays
fixing.py     the edits for one chain, or for the names of one import
obstacles.py  what makes a place stay
evidence.py   what makes a fix unsafe
observers.py  the code that can notice a change without spelling either name
invariant.py  what the self-check compares
"""

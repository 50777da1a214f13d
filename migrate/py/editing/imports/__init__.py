"""Keeping a file's imports right while fixes change the names that it uses.

references.py  how to write a name of torch at some place, with a new import if it needs one
compat.py      the same for the compatibility module that `--compat` writes
unused.py      removing the imports that the fixes left without a use
tidying.py     merging and sorting the imports that the fixes wrote
edits.py       the edits of single import statements, which all of those are made of
"""

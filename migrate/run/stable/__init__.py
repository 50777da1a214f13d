"""`migrate stable`, which works on whole extensions where the other commands work on files.

groups.py    finding the builds, and which of them must be ported together
plans.py     what is to become of each group
session.py   the run: the generated headers, the proof, and writing all of a group or none
results.py   from plans to what the reports take
"""

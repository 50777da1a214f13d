"""The observer. A copy of it runs under the user's Python, and imports only the standard library.

It traces nothing, as that would slow every call by a third and displace coverage and debuggers.
It looks at an error or a warning only when the program reports one (`reporting.py`), and at the
types of a few expressions that migrate asks it to watch (`watching.py`). It writes records of
classes, dtypes and places (`records.py`), and never a value.
"""

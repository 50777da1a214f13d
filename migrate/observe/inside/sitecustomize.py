"""Start the observer, and then make way for the user's own `sitecustomize`.

A copy of this file is first on PYTHONPATH, so every Python runs it at startup. It must parse on
all of them, however old.
"""

import os
import sys

_FOLDER = os.path.dirname(os.path.abspath(__file__))
_OLDEST_PYTHON = (3, 8)

if sys.version_info >= _OLDEST_PYTHON:
    __import__("_migrate_observer.reporting").reporting.start()
    __import__("_migrate_observer.watching").watching.start()

sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _FOLDER]
del sys.modules["sitecustomize"]
__import__("sitecustomize")  # if there is none, Python ignores the ImportError as it always does

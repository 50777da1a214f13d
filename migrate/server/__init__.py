"""The language server: the protocol, and no logic of its own. `run/buffers.py` does the checks."""

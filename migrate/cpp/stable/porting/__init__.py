"""The new text of an extension's files. port.py runs the steps in order."""

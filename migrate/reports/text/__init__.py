"""The parts of the report for a terminal. `formats/text.py` puts them in order."""

"""Types: is this expression a tensor, an optimizer, an iterator, and of which dtype?

`questions.py` has what rules ask. Each answer is yes, no or unknown.
"""

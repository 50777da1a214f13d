"""Running the user's command for `repair --run`, and turning what it did into evidence.

`inside/` is the observer, which runs in each Python process that the command starts. The other
modules run in migrate itself.
"""

"""The project graph: what one Python file needs to know of the others.

Each module and notebook has a summary of the names that it binds and mentions. Summaries refer to
each other through imports, which makes them a graph. `modules.py` has the questions that rules ask.
"""

"""Removing dead guards: checks of torch that give one answer on every release still supported.

Once a project requires torch 2.1, `if hasattr(torch, "compile"):` is always true. Its `else` is
dead, and its body is live.

    verdicts.py   which checks have one answer
    branches.py   the fix for an `if` or a `try`
    operands.py   the fix for `a if test else b`, `and` and `or`
    live_code.py  the self-check that a fix kept all the live code
"""

"""Checks of torch that are dead or wrong. A dead one has one answer on every supported release.

Once a project requires torch 2.1, `if hasattr(torch, "compile"):` is always true. Its `else` is
dead, and its body is live.

    verdicts.py   which checks have one answer
    branches.py   the fix for an `if` or a `try`
    operands.py   the fix for `a if test else b`, `and` and `or`
    live_code.py  the self-check that a fix kept all the live code

misreadings.py has the tests of the version that do not give what was meant.
"""

"""Which torch releases reach a line of Python.

A "guard" is anything that keeps some releases from a line:

    if hasattr(torch, "compile"):       # releases before 2.0 do not get into the block
    assert torch.__version__ >= "1.13"  # older ones do not get past this
    except ImportError:                 # only those that lack an imported name get here

Guards come in too many shapes to match by pattern. So each test is evaluated once for each release,
as if that release were installed, by a small interpreter that never runs the project's code. The
answer is a `Reach`: the releases that possibly get to the line, and those that certainly do.

Each file builds on the ones below it:

    guarded_uses.py  what the guards mean for a use: its level, and whether it may be renamed
    control_flow.py  all the guards on the way to a node
    early_exits.py   the releases that get past a `return`, an `assert` and the like
    conditions.py    the releases on which one test is true, or false
    interpreter.py   statements, variables, helper functions and the project's other modules
    expressions.py   the value of one expression on one release
    exceptions.py    what a `try` catches, and the releases on which its body fails

`migrate.releases.simulation` supplies what each release would answer.
"""

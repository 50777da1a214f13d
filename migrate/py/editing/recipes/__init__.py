"""The inliner, which applies a recipe to one call.

    expanding.py  the recipe's body for this call's arguments, as a syntax tree
    results.py    which items of an old tuple result the code around the call reads
    inlining.py   the checks that make the tree safe to write, and the edits that write it

The tree is made of fresh nodes, which come from the recipe, and of the call's own argument nodes.
"""

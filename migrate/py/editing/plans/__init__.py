"""A fix that is built in steps, each of which also says what syntax tree it is meant to give.

The edits are made on text, and the tree is made from nodes. So the self-check can tell whether the
new text parses as was meant: no bracket is missing, no block has moved, and no name is unbound.
A rule that makes its fixes with `Plan` has `PlannedTree(unit, find(unit))` as its invariant.
"""
